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
select *, false from current where key is null and (time >= $start and time < $end) is not true;
{% endif %}

select count(*) from known
