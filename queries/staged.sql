-- The views `staged.<strategy>`, with a column of exact text for each field.

-- name: names
select names, staging, through from staged_names where strategy = $strategy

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

-- name: define
delete from staged_names where strategy = $strategy;
insert into staged_names values ($strategy, $seen, $staging, $through);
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
