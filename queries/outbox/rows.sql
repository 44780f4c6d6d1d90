{% from 'reconcile/macros.sql' import rows with context %}
select key, time, data, document
from {{ rows(side) }}
where in_scope and not deleted and key in (select unnest($keys::varchar[]))
order by time desc
