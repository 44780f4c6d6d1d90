{% from 'reconcile/macros.sql' import rows with context %}
select id, hash from {{ rows(side) }} where key = $key or (key is null and id = $key)
