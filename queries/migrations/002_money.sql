-- A column `said` holds a message as its code and values. The text column beside it is its English, for the views.

-- Rebuilt, not altered, so that it stays in the order of its commits.
create table versions_2 (
    strategy varchar not null,
    key varchar,
    key_hash ubigint not null,        -- XXH3 of `key`, or else of `data`: every commit looks for its keys
    copy integer not null,            -- tells identical rows apart
    part integer not null,            -- which `for_each` read brought it
    parent varchar,                   -- and for which row of another strategy
    time bigint,
    place_start bigint not null,      -- what to ask for to get it again: its own time, or else its window
    place_end bigint not null,
    hash ubigint not null,            -- XXH3 of `data`
    data varchar not null using compression zstd,   -- the row as sent
    fields varchar using compression zstd,          -- the row as read, where that differs from `data`
    staging varchar not null,         -- a digest of the settings that the key, time, fields and cells were taken by
    deleted boolean not null,         -- `gone`, or flagged by `deleted_when`
    gone boolean,                     -- listed as deleted, or absent from all history. Null until restaged, in format 1
    absence varchar,                  -- 'absent' from its place's last read, 'excused' by an operator, or 'contested'
    window_id bigint not null,
    page integer,
    ended_by bigint,                  -- the window that replaced it
    -- The values that reconciliations and mappings read. More columns are added as a config needs them.
    cell0 varchar, cell1 varchar, cell2 varchar, cell3 varchar, cell4 varchar, cell5 varchar
);
insert into versions_2 by name
select versions.* exclude (cells, cell_paths) replace (coalesce(key_hash, hash) as key_hash), '' as staging,
    coalesce(time, start_time, 0) as place_start, coalesce(time + 1, end_time, 2) as place_end,
    case when not deleted then false when page is null or absence is not null then true end as gone
from versions
left join window_log on window_log.id = window_id
order by versions.rowid;
drop table versions;
alter table versions_2 rename to versions;

alter table strategy_state add column learned varchar default '[]';   -- JSON: which settings its replies have borne out
alter table strategy_state add column saved varchar;                  -- JSON: the file, as it was when last read
alter table strategy_state add column inputs varchar;                 -- a digest of the staged rows that it was made from
alter table strategy_state add column format integer default 1;
update strategy_state set staging = '';
delete from value_counts;
delete from value_marks;

-- The parents whose details were asked for, each with a digest of its rows at the time.
create table parents (strategy varchar not null, parent varchar not null, digest varchar not null);
-- Up to which id a value was seen with no mapping.
create table once_unmapped (strategy varchar not null, field varchar not null, value varchar not null, through bigint not null);
create table staged_names (strategy varchar not null, names varchar[] not null, staging varchar not null, through bigint not null);
create schema staged;

alter table run_log add column said varchar;
update run_log set said = to_json(message) where message is not null;
alter table window_log add column said varchar;
update window_log set said = to_json(reason) where reason <> '';
alter table page_log add column said varchar;
update page_log set said = to_json(error) where error is not null;
create table notifiers (target varchar not null, rests_until bigint not null, alert_from bigint, said varchar);
alter table alert_log add column said varchar;
update alert_log set said = to_json(message);
alter table audit_log add column said varchar;
update audit_log set said = to_json(detail);
alter table acceptances add column said varchar;
update acceptances set said = to_json(what);
update schedules set paused = to_json(paused) where paused is not null;

-- A copy of the journal, so that a backup carries it.
alter table outbox add column said varchar;
alter table outbox add column entry varchar;
alter table outbox add column system varchar;
alter table outbox add column write_path varchar;
alter table outbox add column list_path varchar;
alter table outbox add column row_id varchar;
alter table outbox add column sequence bigint;
create table journal_mark (start bigint not null, entry varchar not null);   -- the last line copied, and its place in the file
create table plans (id varchar not null, delivery varchar not null, made_at bigint not null, keys varchar[] not null, named boolean not null, resend boolean not null);
update outbox set said = to_json(detail), sequence = id, entry = md5(concat_ws(' ', id, made_at, target, key));

alter table checks add column facts varchar;      -- JSON: the summary, with its messages as codes
alter table checks add column settings varchar;   -- a digest
alter table checks add column sides varchar;      -- a digest of what each side read, to know it again by a new name
alter table checks add column through bigint;     -- the last window that it knew of
alter table checks add column listed boolean;     -- its findings are still kept
update checks set
    facts = json_merge_patch(summary, json_object('acceptances', []::varchar[], 'ranged', ranged)),
    settings = '', through = 0, listed = id in (select check_id from finding_log);

create table finding_log_2 (
    check_id bigint not null,
    position uinteger not null,
    id ubigint not null,              -- of its kind, key and side. It only keeps a screen's place, and no record rests on it
    kind varchar not null, cause varchar not null, key varchar, keys varchar[], side varchar, time bigint,
    amount decimal(38, 18), currency varchar,
    said varchar not null, value0 varchar, value1 varchar, value2 varchar,   -- a sentence's code, and its values
    near varchar, near_value varchar,                                        -- likewise: why sending it might make a duplicate
    candidates varchar[],
    source_hash ubigint, target_hash ubigint,
    facts varchar,                    -- its ids and compared values, which an acceptance agrees to
    content ubigint,                  -- a digest of its rows as sent
    members struct(action varchar, side varchar, id varchar, key varchar, time bigint, amount varchar, "values" varchar[], hash ubigint)[],
    acceptance bigint, is_new boolean not null, first_seen bigint
);
insert into finding_log_2 by name
select check_id, row_number() over (partition by check_id order by finding_log.rowid) as position, finding_log.facts as id,
    kind, cause, key, time, 'Plain.verbatim' as said, detail as value0, source_hash, target_hash, acceptance, is_new,
    min(made_at) over (partition by reconciliation, kind, key) as first_seen
from finding_log
join checks on checks.id = check_id
order by finding_log.rowid;
drop table finding_log;
alter table finding_log_2 rename to finding_log;

alter table finding_changes add column reconciliation varchar;
alter table finding_changes add column amount decimal(38, 18);
alter table finding_changes add column currency varchar;
alter table finding_changes add column made_at bigint;

-- Format 1 knew an accepted finding by a digest alone. Each moves over when a run finds it again.
alter table accepted_findings rename to accepted_in_format_1;
create table accepted_findings (
    reconciliation varchar not null, acceptance bigint not null, kind varchar not null, key varchar, side varchar,
    time bigint, amount decimal(38, 18), facts varchar, content ubigint, settings varchar not null
);
create table doubts (name varchar not null, code varchar not null, facts varchar not null, said varchar not null, acceptance bigint);
create table notes (
    reconciliation varchar not null, key varchar not null, owner varchar, note varchar, actor varchar not null,
    made_at bigint not null
);
create table looks (reconciliation varchar not null, actor varchar not null, as_of bigint not null);   -- of the findings last seen on screen
create table hand_pairs (reconciliation varchar not null, key varchar not null, target_id varchar not null, acceptance bigint not null);

create table sign_off_log (
    id bigint not null, reconciliation varchar not null, start_time bigint not null, end_time bigint not null,
    actor varchar not null, reason varchar not null, made_at bigint not null, digest varchar not null, bridge varchar not null,
    settings varchar not null, through bigint not null, changed bigint not null, changed_keys varchar[] not null
);
create table signed_rows (sign_off bigint not null, side varchar not null, key varchar, timed boolean not null, hash ubigint not null, facts ubigint not null);

-- Filled in whenever the database is opened.
create table sentences (code varchar not null, english varchar not null);

create or replace view runs as
select * exclude (said) replace (as_time(started) as started, as_time(finished) as finished) from run_log;
create or replace view windows as
select * exclude (said) replace (
    as_time(start_time) as start_time, as_time(end_time) as end_time, as_time(started) as started, as_time(finished) as finished
)
from window_log;
create or replace view pages as
select strategy, run, page_log.* exclude (said) replace (as_time(asked_from) as asked_from, as_time(asked_to) as asked_to)
from page_log
join window_log on window_log.id = window_id;
create or replace view findings as
select reconciliation, kind, key, cause,
    concat_ws(
        '; ',
        format(detail.english, coalesce(value0, ''), coalesce(value1, ''), coalesce(value2, '')),
        format(beside.english, near_value)
    ) as detail,
    as_time(time) as time, acceptance is not null as accepted, amount, currency, keys, owner, note,
    as_time(first_seen) as first_seen
from finding_log
join (select reconciliation, max(id) as check_id from checks group by all) using (check_id)
left join sentences as detail on detail.code = said
left join sentences as beside on beside.code = near
left join notes using (reconciliation, key)
where kind in ('missing', 'duplicate', 'altered_key', 'mismatch', 'extra', 'deleted', 'no_key');
create or replace view deliveries as
select id, delivery, target, key, step, steps, event, digest, detail, as_time(made_at) as made_at, run, system from outbox;
create or replace view alerts as
select * exclude (said) replace (as_time(opened) as opened, as_time(cleared) as cleared) from alert_log;
create or replace view audit as
select * exclude (said) replace (as_time(made_at) as made_at) from audit_log;
create view sign_offs as
select id, reconciliation, as_time(start_time) as start_time, as_time(end_time) as end_time, actor, reason,
    as_time(made_at) as made_at, digest, bridge, changed as changed_rows, changed_keys
from sign_off_log
