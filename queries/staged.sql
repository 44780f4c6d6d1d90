-- The views `staged.<strategy>`, with a column of exact text for each field.

-- name: names
select names, staging, through, doubled from staged_names where strategy = $strategy

-- name: new_names
select name
from (
    select unnest(names) as name, generate_subscripts(names, 1) as place
    from (
        select distinct json_keys(coalesce(fields, data)) as names
        from versions
        where strategy = $strategy and ended_by is null and window_id > $through
    )
)
group by name
order by min(place), name
limit $most

-- name: new_doubled
-- The names that some row has twice.
select distinct name
from (
    select names, unnest(names) as name
    from (select distinct json_keys(data) as names from versions where strategy = $strategy and ended_by is null and window_id > $through)
    where len(names) > list_unique(names)
)
where len(list_filter(names, lambda other: other = name)) > 1

-- name: doubled
select unnest(doubled) from staged_names where strategy = $strategy

-- name: define
delete from staged_names where strategy = $strategy;
insert into staged_names values ($strategy, $seen, $staging, $through, $doubled);
-- A view takes no bound values.
create or replace view staged.{{ strategy | identifier }} as
select {% for column in columns %}cells[{{ loop.index }}] as {{ column | identifier }}, {% endfor %}
from (
    select json_extract_string(coalesce(fields, data), [{% for name in names %}{{ pointer([name]) | literal }}, {% endfor %}]) as cells
    from main.versions
    where strategy = {{ strategy | literal }} and ended_by is null and not deleted
)

-- name: export
from staged.{{ strategy | identifier }}
