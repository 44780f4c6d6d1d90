{% from 'findings/macros.sql' import chosen with context %}
with listed as (select rowid as row, facts from finding_log where {{ chosen(filter) }})
select count(*) as total,
    nullif(count(*) filter (row <= (select min(row) from listed where facts = $selected::ubigint)), 0) - 1 as position
from listed
