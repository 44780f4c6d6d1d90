-- Merging windows' rows into `versions`. `incoming` is a registered frame, or a temporary table where it is large.
-- A row's `slot` is its window's place in `starts`, `ends` and `window_ids`.

-- name: macros
{# Whether the time between two columns lies within one of the windows. #}
{% macro in_a_window(start, end) -%}
    list_bool_or(list_transform(
        $starts::bigint[], lambda its_start, its_slot: {{ start }} >= its_start and {{ end }} <= ($ends::bigint[])[its_slot]
    ))
{%- endmacro %}

-- name: spool
{% if first %}create or replace temp table incoming as{% else %}insert into incoming{% endif %} from batch

-- name: unspool
delete from incoming using listed where incoming.key = listed.key and coalesce(time, 0) <= deleted_at

-- name: number_copies
create or replace temp table numbered as
select position, copy,
    row_number() over (partition by key_hash, hash, parent, copy, if(key is null, part, 0) order by part) > 1 as listed_again
from (
    select position, key, key_hash, hash, parent, part,
        row_number() over (partition by key_hash, hash, parent, part order by position) - 1 as copy
    from incoming
    where hash in (select hash from incoming group by hash having count(*) > 1)
);
update incoming set copy = numbered.copy from numbered where incoming.position = numbered.position and numbered.copy > 0;
delete from incoming where position in (select position from numbered where listed_again)

-- name: late
-- New rows, in time that had been read whole.
select slot, count(*) from incoming
where time >= ($starts::bigint[])[slot] and time < ($proven_until::bigint[])[slot]
{% if was_matched %}and position not in (select position from arrived where key is not null or row is not null){% endif %}
group by slot

-- name: first_time
select min(time) from incoming

-- name: repeats
with own as not materialized (from incoming where slot = $slot),
repeated as (select key_hash, count(*) - 1 as again from own where key is not null group by key_hash having again > 0)
select (select count(*) from own) as served, (select coalesce(sum(again), 0)::bigint from repeated) as repeats,
    (select coalesce(list(key), []) from (select distinct key from own semi join repeated using (key_hash) limit $most)) as repeated_keys

-- name: concerned
-- How many stored rows the windows may have something to say about.
{% if whole or parents %}
select count(*) from versions where strategy = $strategy
{% else %}
create or replace temp table concerned as
select rowid from versions where strategy = $strategy and place_start >= $start and place_start < $end
{% if has_rows %}
-- This is the one scan of the strategy's history, and it reads one column.
union all
select rowid from versions where strategy = $strategy and key_hash in (select key_hash from incoming)
{% endif %}
{% endif %}

-- name: match
{% from 'records.macros' import in_a_window %}
-- `known` has the stored rows that the windows have something to say about.
create or replace temp table known as
select * from (
    select rowid as row, 0 as slot, key, key_hash, copy, part, parent, time, place_start, place_end, hash, deleted, gone,
        absence, window_id,
        {% if whole or parents %}true{% else %}{{ in_a_window('place_start', 'place_end') }}{% endif %} as inside
    from versions
    where strategy = $strategy and ended_by is null
        {% if parents %}and parent in (select unnest($parents::varchar[]))
        {% elif not whole %}and rowid in (from concerned){% endif %}
)
{% if neighbours %}
-- To a later window, an earlier one's rows are as good as stored. Neighbours share those at their edges.
union all
select -1 - position::bigint, slot, key, key_hash, copy, part, parent, time, place_start, place_end, hash, deleted, gone,
    absence, 0, false
from incoming
where key_hash in (select key_hash from incoming group by key_hash having min(slot) < max(slot))
{% endif %};

-- `arrived` has the incoming rows that could be stored already, each beside the `row` that is the same, if there is one.
{% set is_earlier = "and known.slot < incoming.slot" if neighbours else "" %}
create or replace temp table arrived as
select position, incoming.slot, incoming.key, incoming.parent, incoming.time, incoming.part, incoming.place_start,
    incoming.place_end, incoming.absence is not null as came_again, known.row, known.deleted,
    {% if neighbours %}
    known.place_start >= ($starts::bigint[])[incoming.slot] and known.place_end <= ($ends::bigint[])[incoming.slot]
    {% else %}known.inside{% endif %} as inside,
    known.absence is not null or (
        known.place_end > known.place_start + 1
        and (known.place_start < incoming.place_start or known.place_end > incoming.place_end)
    ) as is_unsettled
from (
    -- A key's first row stands for all of its rows, which may be thousands, and would each be tried against each.
    from incoming semi join (select key_hash, min(slot) as slot from known group by key_hash) as known
        on known.key_hash = incoming.key_hash {{ is_earlier }}
) as incoming
left join known
    on known.key_hash = incoming.key_hash and known.hash = incoming.hash and known.copy = incoming.copy
    and known.key is not distinct from incoming.key and known.parent is not distinct from incoming.parent
    and known.gone = incoming.gone and (known.key is not null or known.part = incoming.part) {{ is_earlier }};

-- There is nothing to judge if no row has changed, none is in doubt, and each has come again in its own window.
select coalesce(list([slot, familiar, changed, unchanged]), []) as tallies,
    coalesce(sum(changed + unsettled), 0) > 0
        or coalesce(sum(returned), 0) <> (select count(*) from known where inside and not deleted) as needs_judging
from (
    select slot,
        count(distinct position) filter (key is not null or row is not null) as familiar,
        count(*) filter (key is not null and row is null) as changed,
        count(distinct position) filter (row is not null and (inside or time is null)) as unchanged,
        count(distinct row) filter (row >= 0 and inside and not deleted) as returned,
        count(*) filter (is_unsettled) as unsettled
    from arrived
    group by slot
)

-- name: judge
create or replace temp table fates as
with changed_at as (
    select distinct key, parent, time from arrived where key is not null and row is null
),
changed as (
    select key, parent, max(time) as time from changed_at group by all
),
again as (
    select row, min(place_start) as start, min(place_end) as "end", bool_or(came_again) as came_again
    from arrived
    where row is not null
    group by row
),
placed as (
    select known.*, again.start, again."end", again.row is not null as same, changed.key is not null as key_changed,
        again.came_again,  -- on a later page of this read, with another time
        -- The changed row came where this one was, so it is this one's next version.
        not same and (inside or changed_at.key is not null) as succeeded,
        -- A neighbour staged it after this read began, so it may be newer than what this read has of its key.
        known.key is not null and not (same or succeeded or inside) and window_id > $seen
            and not (deleted and coalesce(known.time <= changed.time, true)) as overtakes
    from known
    left join again using (row)
    left join changed on changed.key = known.key and changed.parent is not distinct from known.parent
    left join changed_at
        on changed_at.key = known.key and changed_at.parent is not distinct from known.parent and changed_at.time = known.time
)
select *,
    case
        -- It may have moved on since this read saw it.
        when same and came_again and key_changed then 'contested'
        when same and absence = 'contested' and bool_or(window_id > $seen) over (partition by key, parent) then 'contested'
        when same then 'same'
        when overtakes and deleted then 'kept'
        -- Not this window's to judge, or staged by a neighbour after this read began.
        when not key_changed and (not inside or deleted or window_id > $seen) then 'kept'
        -- An export that holds only the latest days has left it behind.
        when not key_changed and $rolls and time < $first_day and absence is distinct from 'excused' then 'left'
        when not key_changed then if(absence = 'contested', 'dropped', 'absent')
        when succeeded then 'replaced'
        when bool_or(succeeded) over (partition by key, parent) then 'kept'
        when deleted or absence in ('absent', 'excused') or place_start < $oldest then 'replaced'
        -- Its key came in a new place. Whether it moved, or is there twice, shows only in the old one.
        else 'contested'
    end as fate,
    same and place_end > place_start + 1 and (place_start < start or place_end > "end") as misplaced
from placed;

select *
from (
    select
        count(*) filter (fate = 'absent') as absent,
        count(*) filter (fate = 'absent' and time < $first_day and absence is distinct from 'excused') as earlier,
        count(*) filter (fate not in ('same', 'kept', 'left') or absence is not null or misplaced) as touched,
        count(*) filter (overtakes and key_changed) as overtaken
    from fates
), (
    -- For each `for_each` part, as permissions lapse one entity at a time. A keyless row that changed is one gone
    -- and one new; only a net loss counts.
    select coalesce(list([part, known, vanished - coalesce(renewed, 0)]), []) as losses
    from (
        select part, count(*) as known, count(*) filter (fate = 'absent') as vanished
        from fates
        where inside and not deleted and fate <> 'left' and coalesce(absence, '') not in ('excused', 'contested')
        group by part
    )
    left join (
        select part, count(*) as renewed from incoming
        where key is null and position not in (select position from arrived where row is not null)
        group by part
    ) using (part)
)

-- name: settle
update versions set
    ended_by = if(fate = 'replaced' or (fate = 'dropped' and $whole_read), $window_id, null),
    absence = case
        when fate in ('same', 'left') then null
        when fate = 'contested' then 'contested'
        when fate = 'absent' and $whole_read then coalesce(fates.absence, 'absent')
        else fates.absence
    end,
    place_start = if(misplaced, fates.start, fates.place_start),
    place_end = if(misplaced, fates."end", fates.place_end)
from fates
where versions.rowid = fates.row and (fate not in ('same', 'kept', 'left') or fates.absence is not null or misplaced)

-- name: insert
insert into versions by name
select * exclude (position, slot), $strategy as strategy, $staging as staging, ($window_ids::bigint[])[slot] as window_id
from incoming
{% if was_matched %}where position not in (select position from arrived where row is not null){% endif %}

-- name: contest_overtaken
-- Only another read of their places can show whether these rows had moved on by the time that they were staged.
update versions set absence = 'contested'
where strategy = $strategy and window_id = $window_id and place_start >= $oldest
    and exists (from fates where overtakes and fates.key = versions.key and fates.parent is not distinct from versions.parent)

-- name: known_keys
select key from versions semi join listed using (key) where strategy = $strategy and ended_by is null
union
select key from incoming semi join listed using (key)

-- name: mark_deleted
-- A deletion is a new version that keeps the row's last data.
create or replace temp table doomed as
select rowid as row from versions
where strategy = $strategy and ended_by is null and not deleted
{% if listed %}
    -- A row that is newer than the deletion, or than its window, was restored after it.
    and exists (from listed where listed.key = versions.key and coalesce(time, 0) <= least(deleted_at, $end - 1))
{% else %}
    and absence in ('absent', 'excused') and place_start >= $start and place_end <= $end
    {% if parents %}and parent in (select unnest($parents::varchar[])){% endif %}
{% endif %};
insert into versions by name
select * replace (true as deleted, true as gone, null as absence, $window_id as window_id, null as page)
from versions where rowid in (select row from doomed);
update versions set ended_by = $window_id where rowid in (select row from doomed);
select count(*) from doomed

-- name: absent
select
    count(*) filter (absence is distinct from 'excused') as known,
    count(*) filter (absence = 'absent') as vanished,
    min(place_start) filter (absence in ('absent', 'excused')) as start,
    max(place_end) filter (absence in ('absent', 'excused')) as "end"
from versions
where strategy = $strategy and ended_by is null and not deleted and place_start >= $start and place_end <= $end

-- name: contested
select distinct place_start as start, place_end as "end"
from versions
where strategy = $strategy and ended_by is null and absence = 'contested'

-- name: drop_contested
-- Their places were read whole, and didn't have them. But that can't be told of a key that has changed again meanwhile.
update versions set ended_by = $window_id
where strategy = $strategy and ended_by is null and absence = 'contested' and place_start >= $start and place_end <= $end
    and key_hash not in (select key_hash from versions where strategy = $strategy and window_id > $seen)

-- name: excuse
update versions set absence = 'excused'
where strategy = $strategy and ended_by is null and absence = 'absent' and place_start < $end and place_end > $start

-- name: latest_places
-- Where a part's latest rows were served, an hour or more apart.
select max(place_start) as start, arg_max(place_end, place_start) as "end", count(*) as rows
from versions
where strategy = $strategy and part = $part and ended_by is null and not deleted and place_start >= $oldest and place_start < $before
    and {% if still_served %}absence is null{% else %}absence is distinct from 'excused'{% endif %}
group by place_start // 3600000
order by start desc
limit 3

-- name: count
select count(*) from versions where strategy = $strategy and ended_by is null and place_end > $start and place_start < $end

-- name: moved_later
-- How many rows have a later time than they once had.
select count(*) from versions as old
semi join versions as new on new.strategy = $strategy and new.key_hash = old.key_hash and new.time > old.time
where old.strategy = $strategy and old.ended_by is not null

-- name: by_day
select place_start // 86400000, count(*) from versions where strategy = $strategy and ended_by is null group by all

-- name: last_change
select greatest(max(window_id), max(ended_by)) from versions where strategy = $strategy

-- name: counts
-- One strategy at a time: filters skip whole blocks, where grouping would read every row.
select count(*) filter (not deleted) as records, count(*) filter (deleted) as deleted
from versions
where strategy = $strategy and ended_by is null

-- name: cell_columns
select count(*) from duckdb_columns() where table_name = 'versions' and starts_with(column_name, 'cell')

-- name: add_cells
{% for number in numbers %}alter table versions add column cell{{ number }} varchar using compression uncompressed;
{% endfor %}

-- name: stagings
select staging from recipes

-- name: recipes
select parts from recipes where staging = $staging

-- name: outdated
select staging from versions where strategy = $strategy and staging <> $staging limit 1

-- name: outdate
-- Staging 0 has no recipes, so every part is made again.
update versions set staging = 0 where strategy = $strategy and staging = $staging

-- name: to_restage
select rowid as row, data
    {% for column in columns %}, {{ column }}{% endfor %}
    {% if variables %}, coalesce(added, fields, '{}') as variables{% endif %}
from versions
where strategy = $strategy and staging = $outdated
limit $most

-- name: windows_of
select id as window_id, start_time as start, end_time as "end" from window_log where id in (select unnest($ids::bigint[]))

-- name: names_of
-- A deletion keeps the data of some earlier window.
select distinct names
from (select distinct if(gone, null, window_id) as id from versions where strategy = $strategy and staging = $outdated)
left join window_log using (id)

-- name: restage
update versions set staging = $staging{% for column in columns %}, {{ column }} = restaged.{{ column }}{% endfor %}
from restaged
where versions.rowid = restaged.row
