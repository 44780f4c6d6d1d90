-- Rebuilt, to name each column's compression: DuckDB spends longer on choosing one than on storing the rows.
-- The cells are added again as the config needs them, and filled when the rows are restaged.
create table versions_3 (
    strategy varchar not null,
    key varchar using compression uncompressed,                 -- as are the cells: they are short, and every reconciliation reads them
    key_hash ubigint not null using compression uncompressed,   -- XXH3 of `key`, or else `hash`: every commit looks for its keys
    copy integer not null using compression rle,                -- tells identical rows apart
    part integer not null using compression rle,                -- which `for_each` read brought it
    parent varchar,                                             -- and for which row of another strategy
    time bigint using compression uncompressed,
    place_start bigint not null using compression uncompressed, -- what to ask for to get it again: its own time, or else its window
    place_end bigint not null using compression uncompressed,
    hash ubigint not null using compression uncompressed,       -- XXH3 of the row as sent
    data varchar not null using compression zstd,               -- the row as sent, but perhaps with chr(1) on both sides of each bare decimal
    fields varchar using compression zstd,                      -- the row as SQL can read it exactly, where those marks aren't enough
    added varchar using compression zstd,                       -- JSON: the staged names and `for_each` values that `fields` lacks
    staging bigint not null using compression rle,              -- a digest of the settings that the key, time, fields and cells were taken by
    deleted boolean not null using compression rle,             -- `gone`, or flagged by `deleted_when`
    gone boolean using compression rle,                         -- listed as deleted, or absent from all history. Null until restaged, in format 1
    -- Absent from its place's last read, contested by its key in another place, or excused by an operator.
    absence enum('absent', 'contested', 'excused') using compression uncompressed,
    window_id bigint not null using compression rle,
    page integer using compression rle,
    ended_by bigint using compression uncompressed              -- the window that replaced it
);
insert into versions_3 by name
select strategy, key, key_hash, copy, part, parent, time, place_start, place_end, hash, data, fields, 0 as staging,
    deleted, gone, absence, window_id, page, ended_by
from versions;
drop table versions;
alter table versions_3 rename to versions;
update strategy_state set staging = '';

-- For each `staging`, JSON: the recipe of each part of a row.
create table recipes (staging bigint not null, parts varchar not null);

create macro as_sent(data) as replace(data, chr(1), '');
-- With each decimal as text, since SQL would turn 0.10 into 0.1.
create macro as_exact(data, fields) as coalesce(fields, replace(data, chr(1), '"'));
-- The row with its staged names.
create macro as_read(data, fields, added) as
    if(added is null, as_exact(data, fields), left(as_exact(data, fields), -1) || ',' || substr(added, 2));
create or replace view records as
select strategy, key, as_time(time) as time, as_sent(data) as data, deleted, as_read(data, fields, added) as fields
from versions
where ended_by is null;
create or replace view history as
select versions.strategy, key, as_time(time) as time, as_sent(data) as data, deleted, ended_by is null as current,
    run, window_id, page, as_time(finished) as staged
from versions
left join window_log on window_log.id = window_id;

-- The names of a window's fields, where its rows came as columns.
alter table window_log add column names varchar[];
create or replace view windows as
select * exclude (said, names) replace (
    as_time(start_time) as start_time, as_time(end_time) as end_time, as_time(started) as started, as_time(finished) as finished
)
from window_log;

-- What operators decided moves to two tables that are a copy of the journal, as `outbox` is for writes.

alter table acceptances rename to decisions;
alter table decisions add column entry varchar;       -- its name in the journal. `id` is this database's own
alter table decisions add column action varchar;
alter table decisions add column config varchar;      -- the name of the config's file
alter table decisions add column source varchar;      -- the two strategies' names
alter table decisions add column target varchar;
alter table decisions add column source_at varchar;   -- digests of where they are read from
alter table decisions add column target_at varchar;
alter table decisions add column settings varchar;    -- a digest
alter table decisions add column signature varchar;   -- JSON
alter table decisions add column until bigint;        -- for a carried finding: the latest end of a range in which it is accepted
alter table decisions add column approved_by varchar;
update decisions set
    entry = md5(concat_ws(' ', id, made_at, actor, reason)),
    action = if(id in (select acceptance from hand_pairs), 'pair', 'accept');

-- Only ever added to, but for the two `seen` columns.
create table decided_rows (
    decision bigint not null,
    kind varchar not null,            -- a finding's kind, or 'document', 'doubt', 'pair' or 'signed'
    undoes varchar,                   -- the entry of the decision that this takes the row out of
    side varchar, key varchar, id varchar, hash ubigint, time bigint, amount decimal(38, 18), currency varchar,
    facts varchar, content ubigint, detail varchar, in_scope boolean,
    pair bigint, how varchar, fee decimal(38, 18),   -- for a signed row that a rule paired
    seen_under varchar,               -- the settings under which this database last had the finding,
    seen_facts varchar                -- and its facts then
);
insert into decided_rows by name
select acceptance as decision, kind, key, side, time, amount, facts, content, settings as seen_under, facts as seen_facts
from accepted_findings;
insert into decided_rows by name
select acceptance as decision, 'pair' as kind, 'source' as side, key from hand_pairs;
insert into decided_rows by name
select acceptance as decision, 'pair' as kind, 'target' as side, target_id as id from hand_pairs;
insert into decided_rows by name
select acceptance as decision, 'doubt' as kind, name as key, code as id, facts, said as detail from doubts where acceptance is not null;
drop table accepted_findings;
drop table hand_pairs;

-- A signature's rows are taken again from `versions`, as they were when it was last looked at.
drop table signed_rows;

-- All that a missing row could be in the target, for the standing findings of a reconciliation that delivers.
create table suspects (
    check_id bigint not null, is_source boolean not null, id varchar, time bigint, amount decimal(38, 18), currency varchar,
    whole decimal(38, 18),            -- the document's own amount, of which `amount` may be the excess
    repeats boolean,                  -- it is a surplus copy with the amount of its key's booking
    keyless boolean, finding ubigint, outside varchar, share varchar, bears varchar, near varchar, near_value varchar,
    clue ubigint                      -- joins a missing key to the documents that bear it
);
update checks set basis = '';

-- Where the gap that is a finding's cause begins.
alter table finding_log add column gap_start bigint;

alter table outbox add column row_hash ubigint;
alter table outbox add column lines bigint;
drop table journal_mark;
-- The last line copied, and its place in the file.
create table journal_mark (start bigint not null, stop bigint not null, entry varchar not null);

alter table staged_names add column doubled varchar[];   -- names that some row has twice, in one case or another
delete from staged_names;

-- What a strategy's running balance showed when its rows last changed.
create table balance_checks (strategy varchar not null, found varchar not null);

alter table sign_off_log add column approved_by varchar;
alter table sign_off_log add column grounds varchar;
create or replace view sign_offs as
select id, reconciliation, as_time(start_time) as start_time, as_time(end_time) as end_time, actor, reason,
    as_time(made_at) as made_at, digest, bridge, changed as changed_rows, changed_keys, approved_by
from sign_off_log;

-- Calls that wait, or waited, for a second person.
create table approvals (
    id bigint not null, action varchar not null, name varchar not null, actor varchar not null, made_at bigint not null,
    call varchar not null, request varchar not null,   -- its name, and its JSON
    facts varchar not null,           -- a digest of what was shown
    said varchar not null, shown varchar not null, waiting boolean not null default true
);

-- The hashes of each line's members, apart from the rest of them, so that a trail needn't read that.
alter table finding_log add column source_hashes ubigint[];
alter table finding_log add column target_hashes ubigint[];
update finding_log set
    source_hashes = [member.hash for member in members if member.side = 'source'],
    target_hashes = [member.hash for member in members if member.side = 'target']
where members is not null;
