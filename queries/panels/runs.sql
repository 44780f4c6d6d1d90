select * from (
    from run_log
    union all by name
    select -row_number() over (order by made_at, rowid) as id, 'action' as kind, action as trigger, actor,
        made_at as started, made_at as finished, 'done' as status, detail as message
    from audit_log
)
order by started desc, id desc
limit 2000
