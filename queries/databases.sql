-- What qsync asks of a system's own database. `table` and `time` are quoted names, and `bind` binds a value.

-- name: table
select * from {{ table }}

-- name: table_window
-- A row is ordinary if its time is written as the column's times are, and is plausible. Only those lie in a window.
{% macro among(ranges) %}
({% for start, end in ranges %}{{ " or " if not loop.first }}({{ time }} >= {{ bind(start) }} and {{ time }} <= {{ bind(end) }}){% endfor %})
{% endmacro %}
{% macro is_alike() %}
({% for pattern in patterns %}{{ " or " if not loop.first }}{{ time }} like {{ bind(pattern) }}{% endfor %})
{% endmacro %}
select * from {{ table }}
where ({{ among(ranges) }}{% if patterns %} and {{ is_alike() }}{% endif %})
{% if with_undated %}
-- As ranges, so that the column's index serves them.
or {{ time }} is null or {{ time }} < {{ bind(plausible[0][0]) }} or {{ time }} > {{ bind(plausible[-1][1]) }}
{% for start, _ in plausible[1:] %}
or ({{ time }} > {{ bind(plausible[loop.index0][1]) }} and {{ time }} < {{ bind(start) }})
{% endfor %}
{% if patterns %} or not {{ is_alike() }}{% endif %}
{% endif %}

-- name: table_times
{% set rest %}{{ time }} from {{ table }} where {{ time }} is not null{% if latest %} order by {{ time }} desc{% endif %}{% endset %}
{% if scheme == "mssql" %}select top 200 {{ rest }}
{% elif scheme == "oracle" %}select * from (select {{ rest }}) where rownum <= 200
{% else %}select {{ rest }} limit 200
{% endif %}

-- name: primary_key
{% if scheme == "sqlite" %}
select name from pragma_table_info({{ bind(name) }}) where pk > 0 order by pk
{% elif scheme == "postgresql" %}
-- Its information_schema shows no constraints to an account that can only read.
select attname from pg_index join pg_attribute on attrelid = indrelid and attnum = any(indkey)
where indisprimary and indrelid = to_regclass(
    {% if schema %}quote_ident({{ bind(schema) }}) || '.' || {% endif %}quote_ident({{ bind(name) }})
)
order by attnum
{% elif scheme == "mysql" %}
select column_name from information_schema.statistics
where index_name = 'PRIMARY' and table_name = {{ bind(name) }}
    and table_schema = {% if schema %}{{ bind(schema) }}{% else %}database(){% endif %}

order by seq_in_index
{% elif scheme == "mssql" %}
select col_name(i.object_id, c.column_id) from sys.indexes i
join sys.index_columns c on c.object_id = i.object_id and c.index_id = i.index_id
where i.is_primary_key = 1 and i.object_id = object_id({{ bind(schema ~ "." ~ name if schema else name) }})
order by c.key_ordinal
{% else %}
select column_name from all_constraints join all_cons_columns using (owner, constraint_name, table_name)
where constraint_type = 'P' and table_name = upper({{ bind(name) }})
    and owner = {% if schema %}upper({{ bind(schema) }}){% else %}user{% endif %}

order by position
{% endif %}

-- name: count
select count(*) from (
{{ select }}
) counted

-- name: columns
select * from (
{{ select }}
) described where 1 = 0

-- name: widened
-- As a double, a FLOAT is written with all of its digits.
select {% for name in names %}{{ ", " if not loop.first }}{{ name }}{% if loop.index0 in floats %} + 0e0 as {{ name }}{% endif %}{% endfor %}

from (
{{ select }}
) narrow

-- name: lost_characters
-- The server writes ? for a character that it has no Unicode for.
select count(*) from (
{{ select }}
) converted
where char_length(replace(convert({{ name }} using utf8mb4), '?', '')) < char_length(replace({{ name }}, '?', ''))

-- name: copy
copy (
{{ select }}
) to stdout

-- name: session_postgresql
select set_config('TimeZone', {{ bind(zone) }}, false), set_config('DateStyle', 'ISO', false),
    set_config('extra_float_digits', '3', false),
    set_config('lock_timeout', {{ bind(seconds ~ "s") }}, false)

-- name: session_mysql
-- Many servers have no table of zones. One that is at the right offset now probably follows the right zone.
set sql_select_limit = 18446744073709551615, lock_wait_timeout = {{ bind(seconds) }}, time_zone = case
    when convert_tz(now(), '+00:00', {{ bind(zone) }}) is not null then {{ bind(zone) }}
    when convert_tz(utc_timestamp(), '+00:00', {{ bind(offset) }}) = now() then @@time_zone
    else {{ bind(offset) }}
end

-- name: session_mssql
set lock_timeout {{ bind(seconds * 1000) }}

-- name: session_oracle
set transaction read only

-- name: read_only_mysql
set session transaction isolation level repeatable read, read only

-- name: cancel_mysql
kill query %s

-- name: now_postgresql
select (extract(epoch from now()) * 1000)::bigint

-- name: now_mysql
select unix_timestamp() * 1000
