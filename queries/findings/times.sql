{% from 'findings/macros.sql' import chosen with context %}
select distinct time // 3600000 * 3600000 as hour from finding_log where {{ chosen(filter) }} order by hour
