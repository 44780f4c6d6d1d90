{% from 'reconcile/macros.sql' import rows with context %}
select count(*) filter (in_scope) as rows, count(*) filter (not in_scope) as out_of_scope,
    count(*) filter (in_scope and absence is not null) as absent
from {{ rows(side) }}
where in_range and not deleted
