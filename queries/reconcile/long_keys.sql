{% from 'reconcile/macros.sql' import rows with context %}
select distinct key from {{ rows(source) }} where in_scope and not deleted and regexp_full_match(key, $pattern)
