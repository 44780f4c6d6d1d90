-- Signed ranges, and what has changed in them since.

-- name: macros
{# Both sides' rows in the range, as they were once the window $through was committed. #}
{% macro rows(sides) %}
    {% for side in sides %}
    select {{ bind(side.role) }} as side, coalesce({{ side.label }}, key) as key, time is not null as timed, hash,
        md5_number_lower(to_json([key, time::varchar{% for column in side.columns %}, {{ column }}{% endfor %}])::varchar) as facts
    from versions
    where strategy = {{ bind(side.strategy) }} and window_id <= $through and coalesce(ended_by > $through, true)
        and not deleted and absence is null and coalesce(time between $start and $end - 1, true)
    {{ 'union all' if not loop.last }}
    {% endfor %}
{% endmacro %}

-- name: keep_rows
{% from 'sign_offs.macros' import rows with context %}
insert into signed_rows select $id, * from ({{ rows(sides) }});
select concat_ws(' ', count(*), sum(md5_number_lower(side || hash)), sum(md5_number_upper(side || hash)))
from signed_rows where sign_off = $id

-- name: standing
-- A later signature for all of a range takes the place of the earlier.
select id, reconciliation, start_time as start, end_time as "end", settings, through, changed, changed_keys
from sign_off_log as signed
where not exists (
    from sign_off_log as later
    where later.reconciliation = signed.reconciliation and later.id > signed.id
        and later.start_time <= signed.start_time and later.end_time >= signed.end_time
)
order by id

-- name: touched
select count(*) from versions
where list_contains($strategies::varchar[], strategy) and coalesce(time between $start and $end - 1, true)
    and (window_id > $since or ended_by > $since or (ended_by is null and absence is not null and not deleted))

-- name: changes
-- Under the signed settings only the compared values count, so that a renumbered export is no change. A new row with
-- no time belongs to no period.
{% from 'sign_offs.macros' import rows with context %}
select count(*) as rows, coalesce(min(key, $most), []) as keys
from (
    select distinct coalesce(key, '#' || ({{ by }} % 1000000000000)) as key
    from (
        select side, {{ by }}, min(key) as key, sum(count) as surplus, bool_or(timed) as timed
        from (select * exclude (sign_off), -1 as count from signed_rows where sign_off = $id union all select *, 1 from ({{ rows(sides) }}))
        group by all
    )
    where surplus < 0 or (surplus > 0 and timed)
)
