{% from 'findings/macros.sql' import chosen with context %}
select kind, key, cause, detail, time, facts::varchar as id, acceptance, is_new, copies
from finding_log
where {{ chosen(filter) }}
{% if most %}limit $most offset $offset{% endif %}
