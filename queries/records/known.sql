-- The stored rows that a window's read has something to say about.
create or replace temp table known as
with current as not materialized (
    select rowid as row, key, copy, time, hash, deleted, absence, window_id
    from versions
    where strategy = $strategy and ended_by is null
)
{% if whole %}
select *, true as inside from current;
{% else %}
select *, true as inside from current where time >= $start and time < $end
union all
select *, false from current semi join incoming using (key) where (time >= $start and time < $end) is not true
union all
select *, false from current where key is null and (time >= $start and time < $end) is not true
{% if twins %}
union all
-- Twins without a time, which only a reread of the window that brought one can tell from an edit.
select *, false from current anti join incoming using (key)
where time is null and key is not null
qualify count(*) over (partition by key) > 1
{% endif %};
{% endif %}

select count(*) from known
