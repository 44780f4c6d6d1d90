-- One strategy at a time: filters skip whole blocks, where grouping would read every row.
select count(*) - count_if(deleted)::bigint as records, count_if(deleted)::bigint as deleted
from versions
where strategy = $strategy and ended_by is null
having count(*) > 0
