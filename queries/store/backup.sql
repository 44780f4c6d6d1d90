-- ATTACH and COPY take no bound values. Both names are qsync's own, and are quoted.
detach database if exists qsync_backup;
attach '{{ path | replace("'", "''") }}' as qsync_backup (storage_version 'v1.5.0');
copy from database "{{ name | replace('"', '""') }}" to qsync_backup;
detach qsync_backup
