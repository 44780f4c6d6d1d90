-- What the screen's panels show.

-- name: open_findings
-- By kind and cause, and apart for each gap or unmapped value.
-- Only findings have a `first_seen`: the bridge's other lines don't.
select kind, cause, if(gap_start is null, null, value0) as gap_in, gap_start,
    if(lacks_code, value1, null) as value, if(lacks_code, value2, null) as mapping,
    currency, count(*) as findings, sum(amount)::varchar as amount, coalesce(sum(abs(amount::double)), 0) as size
from (
    select *, kind = 'missing' and cause = 'unmapped' as lacks_code
    from finding_log
    where check_id = $check and acceptance is null and first_seen is not null
)
group by all

-- name: changed
{# One that has cleared and come back is not resolved. #}
{% macro changed() %}
    select false as resolved, kind, cause, key, amount, currency, first_seen as made_at
    from finding_log
    where check_id = $check and first_seen > $since
    union all
    select * from (
        select distinct on (kind, key) true, kind, cause, key, amount, currency, made_at
        from (from finding_changes where reconciliation = $name and made_at > $since and check_id <= $check) as cleared
        anti join (select kind, key from finding_log where check_id = $check) using (kind, key)
        order by made_at desc
    )
{% endmacro %}

-- name: change_totals
{% from 'panels.changed' import changed %}
select resolved, currency, count(*) as findings, sum(amount)::varchar as amount from ({{ changed() }}) group by all order by currency

-- name: changes
{% from 'panels.changed' import changed %}
select concat_ws(' ', resolved, kind, key) as id, * replace (amount::varchar as amount)
from ({{ changed() }}) as changed
order by resolved, abs(changed.amount) desc nulls last, key, kind
limit $most offset $offset

-- name: last_look
select as_of from looks where reconciliation = $name and actor = $actor

-- name: look
merge into looks
using (select $name as reconciliation, $actor as actor, $as_of as as_of)
using (reconciliation, actor)
when matched then update
when not matched then insert

-- name: noted
select actor, made_at from notes where reconciliation = $name and key = $key

-- name: records
-- The rows with these hashes, replaced since or not.
{% from 'sides.macros' import key_in %}
select distinct on (hash) hash, coalesce(versions.key, '#' || hash % 1000000000000) as id, {{ key_in(key) }} as key, time,
    as_read(data, fields, added) as document
from versions
where strategy = $strategy and hash in (select hash from among)
order by ended_by nulls first

-- name: hashes_of_ids
select hash from versions
where strategy = $strategy and ended_by is null and not deleted
    and coalesce(key, '#' || hash % 1000000000000) in (select unnest($ids::varchar[]))

-- name: windows
select start_time as start, end_time as "end", status, said, id as window_id,
    expected_rows, received_rows, expected_pages, received_pages, passes
from window_log
where strategy = $strategy and {% if ids is none %}not superseded and status in ('complete', 'open')
    {% else %}list_contains($ids::bigint[], id){% endif %}
order by start_time desc, id desc

-- name: pages
select sequence::varchar as id, pass as read_pass, page, asked_from, asked_to, size, request, status, served, total,
    repeats, milliseconds, said
from page_log
where window_id = $window_id
order by sequence

-- name: repeat_trend
select strategy as name, least(greatest((if(start_time = 0, finished, start_time) - $since) // $width, 0), $buckets - 1) as bucket,
    sum(repeats) / sum(served) as value
from window_log
where not superseded and status <> 'failed' and served > 0 and end_time > $since
group by all

-- name: surplus_trend
select side as name, least((time - $since) // $width, $buckets - 1) as bucket, count(*)::double as value
from finding_log
where check_id = $check and kind = 'duplicate' and time >= $since
group by all

-- name: latest_repeats
select start_time as start, end_time as "end", repeated_keys as keys
from window_log
where strategy = $strategy and not superseded and repeats > 0
order by start_time desc
limit 1

-- name: runs
select id::varchar as id, kind, name, trigger, action, actor, started, finished, status, said,
    windows, new, changed, unchanged, deleted, late, requests, errors
from (
    from run_log {% if by_people %}where actor <> 'scheduler'{% endif %}
    union all by name
    select -row_number() over (order by made_at, rowid) as id, action, actor, made_at as started, said from audit_log
) as line
order by started desc, line.id < 0, abs(line.id) desc
limit $most

-- name: pace
select coalesce(lag, 0) as lag, coalesce(latency, 0) as latency, errors / requests as errors
from run_log
where kind = $kind and name = $name and requests > 0
order by id desc
limit $most
