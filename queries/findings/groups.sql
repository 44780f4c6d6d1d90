{% from 'findings/macros.sql' import chosen, with_field with context %}
select {{ 'value' if path else 'finding_log.time // 900000 * 900000' }} as value,
    count(*) as findings, count(acceptance) as accepted
from finding_log
{% if path %}join (select row, value from {{ with_field(path) }}) on row = finding_log.rowid{% endif %}
where {{ chosen(filter) }}
group by 1
order by findings desc, 1
