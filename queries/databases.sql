-- What qsync asks of a system's own database. Values are bound as `{{ }}` in a strategy's query are.

-- name: table
select * from {{ table }}

-- name: table_window
select * from {{ table }}
where ({{ time }} >= {% raw %}{{FROM}}{% endraw %} and {{ time }} <= {% raw %}{{TO}}{% endraw %})
{% if with_timeless %}or {{ time }} is null{% endif %}

-- name: table_latest
select max({{ time }}) from {{ table }}

-- name: read_only_mysql
set session transaction read only

-- name: read_only_oracle
set transaction read only

-- name: now_postgresql
select (extract(epoch from now()) * 1000)::bigint

-- name: now_mysql
select unix_timestamp() * 1000
