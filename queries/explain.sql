-- Finding a key from what an operator knows, and gathering its rows.

-- name: search
{% from 'sides.macros' import key_in %}
select {{ key_in(key) }} as key, coalesce(versions.key, '#' || hash % 1000000000000) as id, hash,
    {{ 'null' if how in ('key', 'part') else 'as_read(data, fields, added)' }} as document
from versions
where strategy = $strategy and ended_by is null and
{% if how == 'key' and key == 'key' and not text.startswith('#') %}
    key_hash = $key_hash::ubigint and versions.key = $text
{% elif how == 'key' and text.startswith('#') %}
    ({{ key_in(key) }} = $text or key_hash = $key_hash or id = $text)
{% elif how == 'key' %}
    -- Two scans, since each of these alone can skip blocks.
    rowid in (
        select rowid from versions where strategy = $strategy and {{ key_in(key) }} = $text
        union all
        select rowid from versions where strategy = $strategy and key_hash = $key_hash::ubigint
    )
{% elif how == 'part' %}
    {{ key_in(key) }} ilike $pattern escape '\'
{% else %}
    ({% for each in spellings %}contains(as_read(data, fields, added), {{ bind(each) }}){{ ' or ' if not loop.last }}{% endfor %})
    {% if pointer %}and coalesce(
        list_bool_or([contains(json_extract_string(as_read(data, fields, added), $pointer), each) for each in $spellings::varchar[]]), true
    ){% endif %}
{% endif %}
limit $most

-- name: rows_of_keys
{% from 'sides.macros' import key_in %}
select key_hash, hash
from versions
where strategy = $strategy and ended_by is null and (
    {% for each in keys %}
    {% if key == 'key' %}key_hash = {{ bind(key_hashes[loop.index0]) }}::ubigint{% else %}{{ key_in(key) }} = {{ bind(each) }}{% endif %} or
    {% endfor %}
    {% for each in hashes %}hash = {{ bind(each) }}::ubigint or {% endfor %} false
)

-- name: versions
select key, time, hash, deleted, absence is not null as absent, ended_by is null as current, as_sent(data) as data,
    as_read(data, fields, added) as document, greatest(versions.window_id, ended_by) as changed_by,
    run, start_time, end_time, finished as staged, page_log.pass as read_pass, page_log.page
from (
    from versions
    where rowid in (select rowid from versions where strategy = $strategy and key_hash in (select unnest($key_hashes::ubigint[])))
    order by window_id desc
    limit $most
) as versions
left join window_log on window_log.id = versions.window_id
left join page_log on page_log.window_id = versions.window_id and page_log.sequence = versions.page
order by versions.window_id, time, copy
