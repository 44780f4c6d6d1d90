-- Opening, writing to and copying the database.

-- name: tables
select table_name from information_schema.tables where table_catalog = current_database()

-- name: version
select version from format

-- name: set_version
update format set version = $version

-- name: opened
update run_log set status = 'interrupted', message = $message, said = $said where status = 'running';
delete from sentences;
insert into sentences select unnest($codes::varchar[]), unnest($english::varchar[])

-- name: lock_down
set allowed_configs = ['TimeZone'];
set allowed_directories = $allowed::varchar[];
set enable_external_access = false;
set lock_configuration = true

-- name: next_id
select nextval('ids'){% if count | default(1) > 1 %} from range($count){% endif %}

-- name: insert
insert into {{ table }} ({{ row | join(', ') }})
values ({% for column in row %}{{ bind(row[column]) }}{{ ', ' if not loop.last }}{% endfor %})

-- name: update
update {{ table }}
set {% for column in changes %}{{ column }} = {{ bind(changes[column]) }}{{ ', ' if not loop.last }}{% endfor %}
where {% for column in where %}{{ column }} = {{ bind(where[column]) }}{{ ' and ' if not loop.last }}{% endfor %}

-- name: append
insert into {{ table }} by name from appended

-- name: name
select current_database()

-- name: backup
-- ATTACH and COPY take no bound values.
detach database if exists qsync_backup;
attach {{ path | literal }} as qsync_backup (storage_version 'v1.5.0');
copy from database {{ name | identifier }} to qsync_backup;
detach qsync_backup

-- name: parse
select json_serialize_sql($query)

-- name: set_zone
set TimeZone = $zone

-- name: columns_as_text
{% for name, cast in columns %}#{{ loop.index }}{{ '::varchar' if cast }} as {{ name | identifier }}{{ ', ' if not loop.last }}{% endfor %}
