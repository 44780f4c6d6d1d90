-- A strategy's rows as one side of a reconciliation.

-- name: macros
{# A placeholder, or a date implausibly far ahead, is no time. #}
{% macro time() -%}
    if(time > $latest or (place_end > place_start + 1 and time < $earliest), null, time)
{%- endmacro %}
{# `key` names the column that holds a side's key, if it has one. #}
{% macro key_in(key) -%}
    {{ key or 'null::varchar' }}
{%- endmacro %}
{# By rowid, so that only these rows are decompressed. #}
{% macro among_them() -%}
    rowid in (select rowid from versions where strategy = $strategy and hash in (select hash from among))
{%- endmacro %}
{% macro current() -%}
    strategy = $strategy and ended_by is null and absence is distinct from 'contested'
{%- endmacro %}

-- name: size
select count(*) as rows, count(*) filter (absence = 'contested') as contested,
    count(*) filter (absence = 'absent' and not deleted) as absent
from versions where strategy = $strategy and ended_by is null

-- name: rows
{% from 'sides.macros' import time, current, among_them %}
select key as id, hash, {{ time() }} as time, deleted, absence is not null as absent, window_id
    {% for column in columns %}, {{ column }}{% endfor %}
from versions
where {% if earlier %}strategy = $strategy and ended_by is not null
    {% elif through %}strategy = $strategy and window_id <= $through and coalesce(ended_by > $through, true)
    {% else %}{{ current() }}{% endif %}
    {% if among %}and {{ among_them() }}{% endif %}

-- name: documents
{% from 'sides.macros' import among_them %}
select distinct on (hash) hash, key as id, as_sent(data) as data, as_read(data, fields, added) as document,
    place_start, place_end, absence is not null or ended_by is not null as absent
from versions
where {{ among_them() }}
order by ended_by nulls first, absence nulls first

-- name: sample
select as_read(data, fields, added)
from versions
where strategy = $strategy and ended_by is null and not deleted and hash % $every::ubigint = 0
limit $most

-- name: field
select hash,
    {% if column %}{{ column }}
    {% else %}list_filter(json_extract_string(as_read(data, fields, added), $pointers::varchar[]), lambda each: each is not null)[1]
    {% endif %} as value
from versions
where strategy = $strategy and hash in (select hash from among)

-- name: places
-- Where to ask for the rows of a range again, or for the given ones, unless that lies in what is read anyway.
{% from 'sides.macros' import time, current %}
select min(place_start) as start, max(place_end) as "end"
from versions
where {{ current() }} and not gone and not (place_start >= $read_start and place_end <= $read_end)
    and {% if among %}hash in (select hash from among){% else %}coalesce({{ time() }} between $start and $end - 1, true){% endif %}
group by place_start // 3600000

-- name: common_keys
-- A few keys that both sides have, the latest of the target's first.
{% macro live(strategy, key) %}
    select {{ key }} as key, place_start from versions
    where strategy = {{ strategy }} and ended_by is null and not deleted and absence is null and trim({{ key }}) <> ''
{% endmacro %}
select key
from ({{ live('$target', target_key) }} {% if latest %}order by place_start desc limit 1000{% endif %})
semi join ({{ live('$source', source_key) }}) using (key)
{% if latest %}order by place_start desc{% endif %}
limit 3

-- name: booked_early
-- Whether some key's document is dated well before its row.
{% macro timed(strategy, key) %}
    select {{ key }} as key, time from versions
    where strategy = {{ strategy }} and ended_by is null and not deleted and trim({{ key }}) <> ''
{% endmacro %}
select exists (
    from ({{ timed('$source', source_key) }}) as source
    join ({{ timed('$target', target_key) }}) as target using (key)
    where target.time < source.time - $reach
)::integer

-- name: of_keys
{% from 'sides.macros' import current, key_in %}
select {{ key_in(key) }} as label, arg_min(hash, place_start)
from versions
where {{ current() }} and not deleted and {{ key_in(key) }} in (select key from among)
group by label

-- name: bearing
{% from 'sides.macros' import current, key_in %}
select {{ key_in(key) }} as key, deleted as is_deleted, absence is not null as is_absent, as_read(data, fields, added) as document
from versions
where {{ current() }} and {{ key_in(key) }} in (select key from among)

-- name: with_keys
{% from 'sides.macros' import current, key_in %}
select hash from versions where {{ current() }} and not deleted and {{ key_in(key) }} in (select key from among)

-- name: named
-- The live rows that have a key, an id or a hash of those in `among`.
{% from 'sides.macros' import current, key_in %}
select key, id, hash
from (
    select if(trim({{ key_in(key) }}) <> '', {{ key_in(key) }}, null) as key, coalesce(versions.key, '#' || hash % 1000000000000) as id, hash
    from versions
    where {{ current() }} and not deleted
)
where key in (select key from among) or id in (select id from among) or hash in (select hash from among)

-- name: live_ids
select key from versions where strategy = $strategy and ended_by is null and absence is null and key in (select unnest($ids::varchar[]))

-- name: ids
select distinct on (hash) hash, key as id from versions where strategy = $strategy and hash in (select hash from among)

-- name: latest_time
select max(time) from versions where strategy = $strategy and ended_by is null and time < $before

-- name: late_windows
select id, finished from window_log where strategy = $strategy and finished > $after
