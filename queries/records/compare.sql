-- Only the rows that could be stored already. The others are plainly new.
create or replace temp table arrived as
select position, incoming.key, incoming.time, incoming.part, known.row
from (from incoming semi join known on known.key is not distinct from incoming.key) as incoming
left join known
    on known.key is not distinct from incoming.key and known.hash = incoming.hash
    and known.copy = incoming.copy and known.deleted = incoming.deleted;

create or replace temp table fates as
with served as (
    select key, max(time) as time, bool_or(row is null) as changed from arrived where key is not null group by key
)
select known.*, served.time as served_time,
    case
        when known.row in (select row from arrived where row is not null) then 'same'
        -- Not this window's to judge, or staged by a neighbour after this read began.
        when served.key is null and (not inside or deleted or window_id > $seen) then 'kept'
        {% if twins and timeless %}
        when served.key is null and known.key is not null and window_id < max(window_id) over same_key then 'dropped'
        {% elif twins %}
        when served.key is null and known.key in (
            select key from versions
            where strategy = $strategy and ended_by is null and not deleted and absence is null
                and (time < $start or time >= $end)
        ) then 'dropped'
        {% endif %}
        -- A row without a time may have moved on unchanged, so it only counts towards a mass disappearance.
        when served.key is null then '{{ "unserved" if timeless else "absent" }}'
        {% if twins %}
        when inside then 'dropped'
        when changed and absence is null and not deleted and coalesce(known.time <> served.time, true) then 'twin'
        {% else %}
        when changed and absence is null and not inside and known.time > served.time then 'newer'
        when changed and absence is null and not inside and known.time <> served.time and count(*) over same_key > 1
            then 'twin'
        {% endif %}
        when changed then 'replaced'
        when inside then 'dropped'
        else 'kept'
    end as fate
from known
left join served using (key)
window same_key as (partition by known.key);

-- An old window that still serves a row's old version must not put it back.
create or replace temp view unwanted as
select position from arrived where row is not null or key in (select key from fates where fate = 'newer');

select *
from (
    select
        count(*) filter (fate = 'absent') as absent,
        count(*) filter (fate = 'same' and (inside or time is null)) as unchanged,
        count(*) filter (fate in ('absent', 'replaced', 'dropped') or absence is not null) as touched,
        coalesce(list([place_start, place_end, served_time]) filter (fate in ('twin', 'newer') and place_start is not null), []) as contested
    from fates
), (
    select
        count(*) as familiar,
        count(*) filter (position not in (from unwanted)) as changed,
        count(*) filter (time >= $start and time < $proven_until) as familiar_in_proven_time
    from (select distinct position, time from arrived where key is not null or row is not null)
), (
    -- For each `for_each` part, as permissions lapse one entity at a time. A keyless row that changed is one gone
    -- and one new; only a net loss counts.
    select coalesce(list([known, vanished - (select count(*) from arrived where key is null and row is null and part = own)]), []) as losses
    from (
        select part as own, count(*) as known, count(*) filter (fate in ('absent', 'unserved')) as vanished
        from fates
        where inside and not deleted and absence is distinct from 'excused'
        group by part
    )
)
