-- What qsync asks of a system's own database. Values are bound as `{{ }}` in a strategy's query are.

-- name: table
select * from {{ table }}

-- name: table_window
select * from {{ table }}
where ({{ time }} >= {% raw %}{{FROM}}{% endraw %} and {{ time }} <= {% raw %}{{TO}}{% endraw %})
{% if with_timeless %}
-- Rows that lie in no window: with no time, on a placeholder date, or written unlike the others.
or {{ time }} is null or {{ time }} < {% raw %}{{EARLIEST}}{% endraw %} or {{ time }} > {% raw %}{{LATEST}}{% endraw %}
{% if as_text %} or {{ time }} not like {% raw %}{{FORM}}{% endraw %}{% endif %}
{% endif %}

-- name: table_latest
select max({{ time }}) from {{ table }}

-- name: read_only_mysql
set session transaction read only

-- name: read_only_oracle
set transaction read only

-- name: session_postgresql
select set_config('TimeZone', %(zone)s, false), set_config('lock_timeout', %(seconds)s::text || 's', false)

-- name: session_mysql
-- Many servers have no table of zones. One that is at the right offset now probably follows the right zone.
set lock_wait_timeout = %(seconds)s, time_zone = case
    when convert_tz(now(), '+00:00', %(zone)s) is not null then %(zone)s
    when convert_tz(utc_timestamp(), '+00:00', %(offset)s) = now() then @@time_zone
    else %(offset)s
end

-- name: now_postgresql
select (extract(epoch from now()) * 1000)::bigint

-- name: now_mysql
select unix_timestamp() * 1000
