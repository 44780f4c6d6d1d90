{% from 'store/macros.sql' import blank_to_null %}

{# The text of one of a side's fields, inside `rows`. #}
{% macro cell(side, path) -%}
    cell{{ side.paths.index(path) }}
{%- endmacro %}

{% macro passes(side, conditions) -%}
    true
    {%- for path, values in conditions.items() %}
        and coalesce(list_contains({{ bind(values) }}::varchar[], {{ cell(side, path) }}), {{ bind(none in values) }})
    {%- endfor -%}
{%- endmacro %}

{# A side's rows, from the store or from a file's frame, with their reconciliation key. `among` is a table of rows. #}
{% macro rows(side, ended=false, among=none) -%}
    (
        select *,
            {% if side.keyed_by_id %}
                id
            {% elif side.key | length == 1 %}
                {{ blank_to_null(cell(side, side.key[0])) }}
            {% else %}
                case when {% for path in side.key %}{{ blank_to_null(cell(side, path)) }} is not null and {% endfor %}true
                then to_json([{% for path in side.key %}{{ cell(side, path) }}, {% endfor %}])::varchar end
            {% endif %} as key,
            {{ passes(side, side.where) }}
            {% if side.released %}
                and ({% for only in side.released %}({{ passes(side, only) }}){{ ' or ' if not loop.last }}{% endfor %})
            {% endif %} as in_scope,
            coalesce(time >= $start and time < $end, true) as in_range
        from (
            {% if side.strategy %}
                {% set wanted = pointers(side.paths) %}
                select *,
                {% for path in side.paths %}
                    coalesce({% for one in pointers([path]) %}cells[{{ wanted.index(one) + 1 }}], {% endfor %}null)
                        as {{ cell(side, path) }},
                {% endfor %}
                from (
                {% for kept in ([false] if among else [true, false]) %}
                    {{ 'union all' if not loop.first }}
                    select rowid as row, key as id, time, deleted, absence, hash, data, coalesce(fields, data) as document,
                        {{ 'cells' if kept else 'json_extract_string(document, ' ~ bind(wanted) ~ '::varchar[])' }} as cells
                    from versions
                    where strategy = {{ bind(side.strategy) }} and ended_by is {{ 'not' if ended }} null and
                    {% if among %}
                        rowid in (from {{ among }})
                    {% else %}
                        cell_paths {{ '=' if kept else '<>' }} {{ bind(wanted | tojson | string) }}
                    {% endif %}
                {% endfor %}
                )
            {% else %}
                select *, position as row, 'row ' || position as id, null::bigint as time, false as deleted,
                    null::varchar as absence, position::ubigint as hash
                from {{ side.name }}_frame
                -- `is true` stops the planner, which takes any frame for one row, from hashing the whole file.
                {% if among %}where (position in (from {{ among }})) is true{% endif %}
            {% endif %}
        )
    )
{%- endmacro %}

{# One text for all the spellings of a key. Only a lead: `spellings.py` decides what is paired, and why. #}
{% macro folded(key, parts=1) -%}
    {%- if parts > 1 -%}
        list_transform(try_cast(try_cast({{ key }} as json) as varchar[]), lambda part: {{ folded('part') }})
    {%- else -%}
    case
        when regexp_full_match({{ key }}, '[1-9A-Z][0-9A-Z_-]*') then {{ key }}
        else regexp_replace(
            regexp_replace(
                upper(regexp_replace(translate({{ key }}, $wide, $narrow), '[\pZ\p{Cc}\p{Cf}]', '', 'g')),
                '^0+(.)', '\1'
            ),
            '^([0-9]+)\.0+$', '\1'
        )
    end
    {%- endif -%}
{%- endmacro %}

{# Equal signatures prove equal values. Unequal ones prove nothing: Python compares those rows exactly. #}
{% macro signature(side, rule, path) -%}
    {%- set value = cell(side, path) -%}
    {%- if rule.over_details -%}
        '{{ side.name }}'
    {%- elif rule.mapping is not none and side.name == 'source' -%}
        case when {{ value }} <> '' then coalesce(
            map({{ bind(rule.mapping.keys() | list) }}::varchar[], {{ bind(rule.mapping.values() | list) }}::varchar[])[{{ value }}],
            uuid()::varchar
        ) end
    {%- elif rule.kind in ('decimal', 'auto') -%}
        case
            when ends_with({{ value }}, '0') and regexp_full_match({{ value }}, '-?[0-9]+\.[0-9]+')
            then rtrim(rtrim({{ value }}, '0'), '.')
            else {{ value }}
        end
    {%- elif rule.kind == 'time' -%}
        case
            when regexp_full_match({{ value }}, '1[0-9]{12}') then {{ value }}
            when regexp_full_match({{ value }}, '1[0-9]{9}') then {{ value }} || '000'
            when regexp_full_match({{ value }}, '[0-9-]{10}[ T][0-9:]{8}') and try_cast({{ value }} as timestamp) is not null
            then epoch_ms(timezone({{ bind(side.zone.key) }}, try_cast({{ value }} as timestamp)))::varchar
            else {{ bind(side.zone.key) }} || {{ value }}
        end
    {%- else -%}
        {{ value }}
    {%- endif -%}
{%- endmacro %}

{% macro signatures(side, rules) -%}
    {%- if rules | length == 1 -%}
        coalesce({{ signature(side, rules[0], side.values[0]) }}, '')
    {%- elif rules -%}
        to_json([{% for rule in rules %}coalesce({{ signature(side, rule, side.values[loop.index0]) }}, ''), {% endfor %}])::varchar
    {%- else -%}
        0
    {%- endif -%}
{%- endmacro %}

{# Narrows a check's findings, for listing, grouping and accepting. #}
{% macro chosen(filter) -%}
    check_id = $check
    {% if filter.kind %}and kind = {{ bind(filter.kind) }}{% endif %}
    {% if filter.cause %}and cause = {{ bind(filter.cause) }}{% endif %}
    {% if filter.keys %}and list_contains({{ bind(filter.keys) }}::varchar[], finding_log.key){% endif %}
    {% if filter.facts %}and list_contains({{ bind(filter.facts) }}::ubigint[], facts){% endif %}
    {% if filter.span %}and finding_log.time >= {{ bind(filter.span[0]) }} and finding_log.time < {{ bind(filter.span[1]) }}{% endif %}
    {% if filter.timeless %}and finding_log.time is null{% endif %}
    {% if filter.field %}
        and facts in (select facts from {{ with_field(filter.field) }} where value is not distinct from {{ bind(filter.value) }})
    {% endif %}
{%- endmacro %}

{# Each finding with a field's value, from its source row or else its target row. #}
{% macro with_field(path) -%}
    {% from 'store/macros.sql' import field with context %}
    (
        with found as (
            select hash, any_value({{ field('coalesce(fields, data)', path) }}) as value
            from versions
            where hash in (select unnest([source_hash, target_hash]) from finding_log where check_id = $check)
            group by hash
        )
        select finding_log.rowid as row, facts, coalesce(source.value, target.value) as value
        from finding_log
        left join found as source on source.hash = source_hash
        left join found as target on target.hash = target_hash
        where check_id = $check
    )
{%- endmacro %}
