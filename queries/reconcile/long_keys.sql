{% from 'reconcile/macros.sql' import rows with context %}
-- Not from `source_keys`, which may hold only one key's spellings.
select distinct key from {{ rows(source) }} where in_scope and not deleted and regexp_full_match(key, $pattern)
