insert into versions by name
select $strategy as strategy, key, copy, part, time, md5_number_lower(data) as hash, data, fields, deleted,
    $window_id as window_id, page
from incoming
{% if compared %}
where position in (select position from arrived where row is null)
{% endif %}
