-- The views `staged.<strategy>`, with a column of exact text for each field.

-- name: names
select names, staging, through, doubled from staged_names where strategy = $strategy

-- name: new_names
-- Each list of names that the new rows have. Only those that didn't come as columns are opened.
with arrived as (
    select window_id, data, fields from versions where strategy = $strategy and ended_by is null and window_id > $through
),
known as (select id as window_id, names from window_log where strategy = $strategy and id > $through and names is not null)
select names from known semi join arrived using (window_id)
{% if opens_rows %}
union
select json_keys(if(starts_with(data, '{'), as_sent(data), as_exact(data, fields)))
from arrived anti join known using (window_id)
{% endif %}

-- name: has_unnamed
select count(*) from (
    select distinct window_id from versions where strategy = $strategy and ended_by is null and window_id > $through
)
where window_id not in (select id from window_log where strategy = $strategy and names is not null)

-- name: doubled
select unnest(doubled) from staged_names where strategy = $strategy

-- name: define
delete from staged_names where strategy = $strategy;
insert into staged_names values ($strategy, $seen, $staging, $through, $doubled);
-- A view takes no bound values.
create or replace view staged.{{ strategy | identifier }} as
select
    {% for column in columns %}
    {% if names[loop.index0] in added %}
    {% set at = pointer([names[loop.index0]]) | literal %}
    coalesce(json_extract_string(added, {{ at }}), json_extract_string(row, {{ at }}))
    {% else %}cells[{{ loop.index }}]{% endif %} as {{ column | identifier }},
    {% endfor %}
from (
    select added, as_exact(data, fields) as row,
        json_extract_string(row, [{% for name in names %}{{ pointer([name]) | literal }}, {% endfor %}]) as cells
    from main.versions
    where strategy = {{ strategy | literal }} and ended_by is null and not deleted
)

-- name: export
from staged.{{ strategy | identifier }}
