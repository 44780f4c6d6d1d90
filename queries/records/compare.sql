create or replace temp table arrived as
select position, incoming.key, incoming.time, known.row
from incoming
left join known
    on known.key is not distinct from incoming.key and known.hash = md5_number_lower(incoming.data)
    and known.copy = incoming.copy and known.deleted = incoming.deleted;

create or replace temp table fates as
with served as (
    select key, max(time) as time, bool_or(row is null) as changed from arrived where key is not null group by key
)
{% if twins %}
-- A row without a time lies somewhere in the window that brought it.
, placed as (
    select known.* replace (inside or coalesce(time is null and start_time >= $start and end_time <= $end, false) as inside),
        coalesce(time, start_time) as place_start, coalesce(time + 1, end_time) as place_end
    from known left join window_log on window_log.id = window_id
)
{% else %}
, placed as (select *, time as place_start, time + 1 as place_end from known)
{% endif %}
select known.*, served.time as served_time,
    case
        when known.row in (select row from arrived where row is not null) then 'same'
        {% if twins %}
        when served.key is null and known.time is null and inside and known.key is not null
            and known.window_id < max(known.window_id) over (partition by known.key) then 'dropped'
        {% endif %}
        -- Not this window's to judge, or staged by a neighbour after this read began.
        when served.key is null and (not inside or deleted or window_id > $seen{{ ' or known.time is null' if twins }}) then 'kept'
        {% if twins %}
        when served.key is null and known.key in (
            select key from versions
            where strategy = $strategy and ended_by is null and not deleted and absence is null
                and (time < $start or time >= $end)
        ) then 'dropped'
        {% endif %}
        when served.key is null then 'absent'
        {% if twins %}
        when inside then 'dropped'
        when changed and absence is null and not deleted and coalesce(known.time <> served.time, true) then 'twin'
        {% else %}
        when changed and absence is null and not inside and known.time > served.time then 'newer'
        {% endif %}
        when changed then 'replaced'
        when inside then 'dropped'
        else 'kept'
    end as fate
from placed as known
left join served using (key);

-- An old window that still serves a row's old version must not put it back.
delete from arrived where row is null and key in (select key from fates where fate = 'newer');

select *
from (
    select
        count(*) filter (inside and not deleted and absence is distinct from 'excused') as known,
        count(*) filter (fate = 'absent' and absence is distinct from 'excused') as vanished,
        count(*) filter (fate = 'absent') as absent,
        count(*) filter (fate = 'same' and (inside or time is null)) as unchanged,
        count(*) filter (fate in ('absent', 'replaced', 'dropped') or absence is not null) as touched,
        coalesce(list([place_start, place_end, served_time]) filter (fate in ('twin', 'newer')), []) as contested
    from fates
), (
    select
        count(*) filter (not replaces) as new,
        count(*) filter (replaces) as changed,
        count(*) filter (not replaces and time >= $start and time < $proven_until) as late,
        count(*) filter (key is null) as new_keyless
    from (
        select key, time, coalesce(key in (select key from known where key is not null), false) as replaces
        from arrived
        where row is null
    )
)
