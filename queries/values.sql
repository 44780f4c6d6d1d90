-- How often each value of a mapped or required field occurs.

-- name: mark
select coalesce(max(through), 0) from value_marks where strategy = $strategy and field = $label

-- name: count
-- The saved counts, corrected by the versions that began or ended since, so no query rereads every row.
{% if save %}create or replace temp table recounted as{% endif %}
with changes as (
    select window_id, if(ended_by is null, 1, -1) as change,
        {% if blanks %}
        if(trim(coalesce(cell{{ cell }}, '')) in ('', '{}') or starts_with(cell{{ cell }}, chr(0)), 'blank', null) as value
        {% else %}
        unnest(list_distinct(string_split(cell{{ cell }}, chr(31)))) as value
        {% endif %}
    from (
        from versions where strategy = $strategy and window_id > $through and ended_by is null
        union all
        from versions where strategy = $strategy and window_id <= $through and ended_by > $through
    )
    where not deleted
)
select value, sum(rows)::bigint as rows, min(first_window) as first_window
from (
    select value, rows, first_window from value_counts where strategy = $strategy and field = $label
    union all
    select value, change, window_id from changes where value <> ''
)
group by value
having sum(rows) > 0
{% if save %};
delete from value_counts where strategy = $strategy and field = $label;
insert into value_counts select $strategy, $label, * from recounted;
delete from value_marks where strategy = $strategy and field = $label;
insert into value_marks select $strategy, $label, nextval('ids');
from recounted
{% endif %}

-- name: forget
delete from value_counts where strategy = $strategy;
delete from value_marks where strategy = $strategy

-- name: staged_at
select id, finished from window_log where list_contains($ids::bigint[], id)

-- name: note_unmapped
delete from once_unmapped where strategy = $strategy and field = $field and value in (select unnest($values::varchar[]));
insert into once_unmapped select $strategy, $field, unnest($values::varchar[]), $through

-- name: once_unmapped
select value, through from once_unmapped where strategy = $strategy and field = $field

-- name: distinct
-- A cell's values, in deleted rows too. Null stands for the rows that lack the field.
select distinct cell{{ cell }} from versions where strategy = $strategy and ended_by is null limit 2000

-- name: unseen
select (count(*) > 0 and count(cell{{ cell }}) = 0)::integer from versions where strategy = $strategy and ended_by is null
