{% from 'reconcile/macros.sql' import rows, cell with context %}
-- Every row of the keys that need a closer look, key by key. `aliases` puts a respelled key with its partner.
create or replace temp table examined as
select odd_key as key, sources > 0 and targets > 0 as paired from tally where in_range and odd_key is not null
union
select unnest([spelling, partner]), false from aliases;

{% for role, side in [('source', source), ('target', target), ('earlier', source)] if role != 'earlier' or (source.strategy and rules) %}
{{ 'union all' if not loop.first }}
select {{ 'coalesce(partner, key)' if role == 'target' else 'key' }} as owner,
    '{{ role }}' as role, key, id, time, deleted, absence is not null as absent, in_scope, in_range, hash,
    {% if side.strategy %}document{% else %}[{% for path in side.paths %}{{ cell(side, path) }}, {% endfor %}]{% endif %},
    {{ 'key in (select odd_key from tally)' if role == 'source' else 'true' }} as tallied
from (
    from {{ rows(side, ended=role == 'earlier') }} as side
    where key in (select key from examined {{ 'where paired' if role == 'earlier' }})
        {% if near_to is none and role != 'earlier' %}or (key is null and in_range and in_scope and not deleted){% endif %}
) as side
{% if role == 'target' %}left join aliases on spelling = key{% endif %}
{% endfor %}
order by owner, time, hash
