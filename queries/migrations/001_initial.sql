-- Times in tables are epoch milliseconds; the views show them as timestamps.
-- No table has an index: one engine writes, and scans beat index upkeep at these sizes.

create table format (version integer not null);
insert into format values (0);

create sequence ids;

-- Every version of every row. A change inserts a line and ends the old one.
create table versions (
    strategy varchar not null,
    key varchar,
    key_hash ubigint,                 -- XXH3 of `key`: every commit looks for its keys, and numbers scan faster
    copy integer not null,            -- tells identical rows apart
    part integer not null,            -- which `for_each` read brought it
    time bigint,
    hash ubigint not null,            -- XXH3 of `data`
    data varchar not null using compression zstd,   -- the row as sent
    fields varchar using compression zstd,          -- the row as read, where that differs from `data`
    cells varchar[],                  -- the fields that reconciliations compare, so that they needn't open every row
    cell_paths varchar not null,      -- which fields those are; a row staged for other ones is opened after all
    deleted boolean not null,
    absence varchar,                  -- 'absent' from its window's last read, or 'excused' by an operator
    window_id bigint not null,
    page integer,
    ended_by bigint                   -- the window that replaced it
);

create table strategy_state (
    strategy varchar not null,
    scope varchar not null,           -- a digest of what is asked for; the coverage holds only for that
    staging varchar not null,         -- a digest of how keys, times and fields were taken from the rows
    address varchar not null,         -- a digest of the url that was last pulled, with its variables filled in
    coverage varchar not null,        -- JSON: the stretches of time and their verdicts
    revision bigint not null          -- changes with the rows or the coverage
);

create table run_log (
    id bigint not null, kind varchar not null, name varchar not null, trigger varchar not null,
    actor varchar not null, started bigint not null, finished bigint, status varchar not null, message varchar,
    windows integer, received bigint, new bigint, changed bigint, unchanged bigint, deleted bigint, late bigint,
    lacking bigint, requests integer, errors integer, latency integer, lag bigint
);

create table window_log (
    id bigint not null, run bigint not null, strategy varchar not null,
    start_time bigint not null, end_time bigint not null, status varchar not null, reason varchar,
    expected_rows bigint, received_rows bigint, expected_pages integer, received_pages integer, passes integer,
    counted_from bigint, counted_to bigint, served bigint, repeats bigint, repeated_keys varchar[],
    new bigint, changed bigint, unchanged bigint, late bigint,
    started bigint not null, finished bigint not null, superseded boolean not null
);

create table page_log (
    window_id bigint not null, sequence integer not null, pass integer not null, page integer not null,
    asked_from bigint, asked_to bigint, size integer, request varchar using compression zstd, status integer,
    served integer, total bigint, repeats integer, milliseconds integer, error varchar
);

-- How often each value of a mapped field occurs, counted up to the window in `value_marks`.
create table value_counts (
    strategy varchar not null, field varchar not null, value varchar not null, rows bigint not null, first_window bigint
);
create table value_marks (strategy varchar not null, field varchar not null, through bigint not null);

create table checks (
    id bigint not null, reconciliation varchar not null, made_at bigint not null,
    ranged boolean not null, automatic boolean not null, actor varchar not null,
    basis varchar not null, summary varchar not null
);

create table finding_log (
    check_id bigint not null, kind varchar not null, key varchar, cause varchar not null,
    detail varchar not null using compression zstd, time bigint, facts ubigint not null,
    source_hash ubigint, target_hash ubigint, near varchar,
    copies varchar using compression zstd,          -- JSON: each row of a duplicate, and whether to keep it
    acceptance bigint, is_new boolean not null
);

create table finding_changes (
    check_id bigint not null, change varchar not null, kind varchar not null, key varchar, cause varchar not null
);

create table acceptances (
    id bigint not null, name varchar not null, what varchar not null, reason varchar not null,
    actor varchar not null, made_at bigint not null
);
create table accepted_findings (reconciliation varchar not null, facts ubigint not null, acceptance bigint not null);

-- Append-only. An intent is committed before its request, and an outcome after it.
create table outbox (
    id bigint not null, delivery varchar not null, target varchar not null, key varchar not null,
    step integer not null, steps integer not null, event varchar not null, digest varchar not null,
    detail varchar, made_at bigint not null, run bigint not null
);

create table schedules (
    kind varchar not null, name varchar not null, last_slot bigint not null, last_sweep bigint not null,
    paused varchar, tripped boolean not null, switched_on boolean not null, counted_from bigint not null
);

create table alert_log (
    id bigint not null, kind varchar not null, subject varchar not null, message varchar not null,
    opened bigint not null, cleared bigint, acknowledged_by varchar
);
create table notices (id bigint not null, title varchar not null, body varchar not null, sent_to varchar[] not null);

create table audit_log (made_at bigint not null, actor varchar not null, action varchar not null, detail varchar);

create macro as_time(milliseconds) as make_timestamptz(milliseconds::bigint * 1000);

create view records as
select strategy, key, as_time(time) as time, data, deleted, coalesce(fields, data) as fields
from versions
where ended_by is null;

create view history as
select versions.strategy, key, as_time(time) as time, data, deleted, ended_by is null as current,
    run, window_id, page, as_time(finished) as staged
from versions
left join window_log on window_log.id = window_id;

create view runs as
select * replace (as_time(started) as started, as_time(finished) as finished) from run_log;

create view windows as
select * replace (
    as_time(start_time) as start_time, as_time(end_time) as end_time,
    as_time(started) as started, as_time(finished) as finished
)
from window_log;

create view pages as
select strategy, run, page_log.* replace (as_time(asked_from) as asked_from, as_time(asked_to) as asked_to)
from page_log
join window_log on window_log.id = window_id;

create view reconciliations as
select id, reconciliation, as_time(made_at) as made_at, summary ->> 'verdict' as verdict, summary from checks;

create view findings as
select reconciliation, kind, key, cause, detail, as_time(time) as time, acceptance is not null as accepted
from finding_log
join (select reconciliation, max(id) as id from checks group by all) as latest on latest.id = check_id;

create view deliveries as
select * replace (as_time(made_at) as made_at) from outbox;

create view alerts as
select * replace (as_time(opened) as opened, as_time(cleared) as cleared) from alert_log;

create view audit as
select * replace (as_time(made_at) as made_at) from audit_log;
