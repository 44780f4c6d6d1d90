-- Keys whose delivery needs a person, unless the latest reconciliation shows that they arrived or were accepted.
select delivery, case when step > 0 and event <> 'unseen' then 'unfinished' else event end as trouble, count(*) as keys, min(key) as example
from (from outbox where target = $target qualify row_number() over (partition by key order by id desc) = 1)
where event in ('refused', 'unseen', 'unknown') and (
    trouble = 'unfinished' or key in (select key from finding_log where check_id = $check and kind = 'missing' and acceptance is null)
)
group by all
order by all
