{% from 'store/macros.sql' import field_values with context %}
-- The saved counts, corrected by the versions that began or ended since, so no query rereads every row.
{% if save %}create or replace temp table recounted as{% endif %}
with changes as (
    select window_id, case when ended_by is null then 1 else -1 end as change,
        unnest({{ field_values('coalesce(fields, data)', path) }}) as found,
        {{ "if(trim(coalesce(found, '')) in ('', '[]', '{}'), 'blank', null)" if blanks else 'found' }} as value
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
insert into value_marks select $strategy, $label, nextval('ids')
{% endif %}
