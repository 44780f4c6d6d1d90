create or replace temp table horizon as select coalesce(max(id), 0) as id from run_log where finished < $before;

delete from versions where ended_by < (select id from horizon);

-- Counts that hadn't yet taken those versions out start again.
delete from value_counts
where (strategy, field) in (select (strategy, field) from value_marks where through < (select id from horizon));
delete from value_marks where through < (select id from horizon);

create or replace temp table aged as
select id from window_log where finished < $before and not list_contains($gap_windows::bigint[], id);
delete from page_log where window_id in (select id from aged);
delete from window_log where id in (select id from aged) and id not in (select distinct window_id from versions);

delete from run_log
where finished < $before and id not in (select max(id) from run_log group by kind, name);

delete from checks
where made_at < $before and (automatic or actor = 'scheduler')
    and id not in (select max(id) from checks group by reconciliation, ranged, automatic);
delete from finding_log where check_id not in (select id from checks);
delete from finding_changes where check_id not in (select id from checks);
delete from alert_log where cleared < $before
