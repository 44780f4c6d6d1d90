insert into versions by name
select $strategy as strategy, key, key_hash, copy, part, time, hash, data, fields, deleted,
    {% if compared_paths %}json_extract_string(coalesce(fields, data), {{ bind(pointers(compared_paths)) }}::varchar[]) as cells,{% endif %}
    {{ bind(pointers(compared_paths) | tojson | string) }} as cell_paths, $window_id as window_id, page
from incoming
{% if compared %}where position not in (from unwanted){% endif %}
