insert into finding_log by name
select $check as check_id, found.* exclude (position), before.kind is null as is_new
from found
left join (select distinct kind, key, if(key is null, facts, 0) as facts from finding_log where check_id = $previous) as before
    on before.kind = found.kind and before.key is not distinct from found.key
    and before.facts = if(found.key is null, found.facts, 0)
order by position;

create or replace temp table changes as
select 'new' as change, kind, key, cause from finding_log where check_id = $check and is_new
union all
select 'cleared', kind, key, cause
from finding_log as before
anti join found
    on before.kind = found.kind and before.key is not distinct from found.key
    and if(before.key is null, before.facts, 0) = if(found.key is null, found.facts, 0)
-- A finding outside this run's range wasn't looked at, so it hasn't cleared.
where check_id = $previous and coalesce(before.time >= $start and before.time < $end, true);

insert into finding_changes select $check, * from changes where $previous > 0 and not $automatic;

select count(*) filter (change = 'new') as new, count(*) filter (change = 'cleared') as cleared from changes
