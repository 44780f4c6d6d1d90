-- The stored rows that a window's read has something to say about. Creating the table returns how many.
{% if not (whole or timeless) %}
-- On its own, this is the one scan of the strategy's history, and it reads one column.
create or replace temp table namesakes as
select rowid from versions where strategy = $strategy and key_hash in (select key_hash from incoming);
{% endif %}

create or replace temp table known as
with current as not materialized (
    select rowid as row, key, copy, part, time, hash, deleted, absence, window_id,
        time as place_start, time + 1 as place_end
    from versions
    where strategy = $strategy and ended_by is null
)
{% if whole %}
select *, true as inside from current;
{% elif timeless %}
-- A row without a time lies somewhere in the window that brought it.
select current.* replace (start_time as place_start, end_time as place_end),
    coalesce(start_time >= $start and end_time <= $end, false) as inside
from current
left join window_log on window_log.id = window_id
{% if twins %}
qualify bool_or(inside) over (partition by key) or key is null or key in (select key from incoming);
{% else %}
where inside or key is null or key in (select key from incoming);
{% endif %}
{% else %}
select *, true as inside from current where time >= $start and time < $end
union all
select *, false from current where row in (from namesakes) and (time >= $start and time < $end) is not true
{% if keyless %}
union all
select *, false from current where key is null and (time >= $start and time < $end) is not true
{% endif %};
{% endif %}
