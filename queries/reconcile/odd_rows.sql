{% from 'reconcile/macros.sql' import rows, cell with context %}
-- Every row of the keys that need a closer look, key by key. `aliases` puts a respelled key with its partner.
create or replace temp table examined as
select key, sources > 0 and targets > 0 as paired from tally where in_range
union
select unnest([spelling, partner]), false from aliases;

{% for side in (source, target) %}
create or replace temp table {{ side.name }}_examined as
select row from {{ side.name }}_keys semi join examined using (key)
union all
select row from {{ side.name }}_keys where key is null and in_range and live;
{% endfor %}

create or replace temp table odd_rows as
{% for role, side in [('source', source), ('target', target), ('earlier', source)] if role != 'earlier' or (source.strategy and rules) %}
{{ 'union all' if not loop.first }}
select {{ 'coalesce(partner, key)' if role == 'target' else 'key' }} as owner,
    '{{ role }}' as role, key, id, time, deleted, absence is not null as absent, in_scope, in_range, hash,
    {% if role == 'target' and side.strategy %}
    (select started from window_log where window_log.id = window_id and time is null)
    {% else %}
    null::bigint
    {% endif %} as staged,
    {% if side.strategy %}document{% else %}[{% for path in side.paths %}{{ cell(side, path) }}, {% endfor %}]{% endif %},
    {{ 'key in (select key from tally)' if role == 'source' else 'true' }} as tallied
{% if role == 'earlier' %}
from {{ rows(side, ended=true) }} where key in (select key from examined where paired)
{% else %}
from {{ rows(side, among=role + '_examined') }} {{ 'left join aliases on spelling = key' if role == 'target' }}
where key in (select key from examined) or (key is null and in_range and in_scope and not deleted)
{% endif %}
{% endfor %};

from odd_rows order by owner, time, hash
