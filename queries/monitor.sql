-- Schedules, alerts and upkeep.

-- name: schedules
select kind, name, last_sweep, paused, tripped, switched_on, counted_from,
    last.status as last_status, last.said as last_said, last.actor as last_actor,
    greatest(last_slot, caught_up) as since
from schedules
left join (
    select kind, name,
        -- A pull by hand serves its slot too, unless it was cut short.
        max(started) filter (trigger in ('pull', 'sweep') and status in ('complete', 'gap', 'failed') and started <= $latest) as caught_up,
        arg_max({'status': status, 'said': said, 'actor': actor}, id)
            filter (status <> 'running' and trigger not in ('gaps', 'rerun', 'preview')) as last
    from run_log
    group by kind, name
) using (kind, name)

-- name: is_paused
select count(paused) from schedules where kind = $kind and name = $name

-- name: enrol
insert into schedules values ($kind, $name, $now, $now, null, false, false, 0)

-- name: set_back
update schedules set last_slot = least(last_slot, $now), last_sweep = least(last_sweep, $now)

-- name: recent_runs
select status, coalesce(received, 0) as received, coalesce(lacking, 0) as lacking, coalesce(requests, 0) as requests, coalesce(errors, 0) as errors
from run_log
where kind = $kind and name = $name and id > $after and actor = 'scheduler' and trigger not in ('gaps', 'rerun')
    and status not in ('running', 'cancelled', 'interrupted', 'deferred') and (kind = 'strategy' or requests > 0)
order by id desc
limit $most

-- name: full_check_seen
select facts ->> 'verdict' from checks
where reconciliation = $name and not ranged and not automatic and actor <> 'scheduler'
order by id desc
limit 1

-- name: repeats
select strategy, sum(served)::bigint as served, sum(repeats)::bigint as repeats,
    coalesce(sum(served) filter (finished >= $since), 0)::bigint as served_lately,
    coalesce(sum(repeats) filter (finished >= $since), 0)::bigint as repeats_lately
from window_log
where not superseded and status <> 'failed'
group by strategy

-- name: traffic
-- A pull that failed has an alert of its own; these are the errors that retries absorbed, and refused writes.
select kind, name, sum(requests)::bigint as requests, sum(errors)::bigint as errors
from run_log
where finished between $since and $until and requests > 0 and (kind = 'delivery' or status <> 'failed')
group by all

-- name: alerts
select id, kind, subject, said, opened, cleared, acknowledged_by
from alert_log
{% if only_open %}where cleared is null{% endif %}
order by cleared is not null, acknowledged_by is not null, id desc
limit 1000

-- name: notices
from notices order by id

-- name: notices_taken
update notices set sent_to = list_append(sent_to, $target) where list_contains($ids::bigint[], id)

-- name: notifiers
from notifiers

-- name: forget_notifier
delete from notifiers where target = $target

-- name: drop_sent_notices
delete from notices where list_has_all(sent_to, $targets::varchar[])

-- name: retention
-- A clock that has jumped ahead makes everything look old. So `retention` counts only days on which something ran.
create or replace temp table cutoff as
select before, (select coalesce(max(id), 0) from run_log where finished < before) as id
from (
    select least($before, min(day) * 86400000) as before
    from (select distinct started // 86400000 as day from run_log order by day desc limit $days)
);

delete from versions where ended_by < (select id from cutoff);

-- Counts that hadn't yet taken those versions out start again.
delete from value_counts where (strategy, field) in (select (strategy, field) from value_marks where through < (select id from cutoff));
delete from value_marks where through < (select id from cutoff);

create or replace temp table aged as
select id from window_log where finished < (select before from cutoff) and not list_contains($gap_windows::bigint[], id);
delete from page_log where window_id in (select id from aged);
delete from window_log where id in (select id from aged) and id not in (select distinct window_id from versions);

delete from run_log where finished < (select before from cutoff) and id not in (select max(id) from run_log group by kind, name);
delete from checks where made_at < (select before from cutoff) and actor = 'scheduler' and not listed;
delete from finding_changes where coalesce(made_at, 0) < (select before from cutoff);
delete from alert_log where cleared < (select before from cutoff)
