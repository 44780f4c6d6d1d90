{% from 'findings/macros.sql' import chosen with context %}
select coalesce(fields, data) from versions
where hash in (select unnest([source_hash, target_hash]) from (from finding_log where {{ chosen(filter) }} limit 20))
