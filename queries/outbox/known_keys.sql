{% from 'reconcile/macros.sql' import rows with context %}
select distinct key from {{ rows(source) }} where key in (select unnest($keys::varchar[]))
