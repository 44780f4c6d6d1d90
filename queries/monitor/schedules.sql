select schedules.*, last.status as last_status, last.message as last_message, last.actor as last_actor,
    greatest(last_slot, caught_up) as since
from schedules
left join (
    select kind, name,
        -- A pull by hand serves its slot too, unless it was cut short.
        max(started) filter (trigger in ('pull', 'sweep') and status in ('complete', 'gap', 'failed')) as caught_up,
        arg_max({'status': status, 'message': message, 'actor': actor}, id)
            filter (status <> 'running' and trigger not in ('gaps', 'rerun', 'preview')) as last
    from run_log
    group by kind, name
) using (kind, name)
