-- Where each key's delivery stands: its last event.
select key, delivery, step, steps, event, digest, detail, made_at
from outbox
where target = $target
qualify row_number() over (partition by key order by id desc) = 1
    {% if unfinished %}and not (event in ('acknowledged', 'confirmed') and step = steps - 1){% endif %}
    {% if keys is not none %}and key in (select unnest($keys::varchar[])){% endif %}
