from alert_log
{% if only_open %}where cleared is null{% endif %}
order by cleared is not null, acknowledged_by is not null, id desc
limit 1000
