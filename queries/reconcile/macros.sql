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

{# The cells that the pull kept serve where they are the ones wanted. Other rows are opened, as a few always are. #}
{% macro stored_rows(side, ended, among) -%}
    {% set wanted = pointers(side.paths) %}
    {% set columns = 'key as id, time, deleted, absence, hash, window_id, data, coalesce(fields, data) as document' %}
    {% set own = 'strategy = ' ~ bind(side.strategy) ~ ' and ended_by is ' ~ ('not null' if ended else 'null') %}
    select *,
        {% for path in side.paths %}
        coalesce({% for one in pointers([path]) %}cells[{{ wanted.index(one) + 1 }}], {% endfor %}null) as {{ cell(side, path) }},
        {% endfor %}
    from (
        select {{ columns }}, json_extract_string(document, {{ bind(wanted) }}::varchar[]) as cells
        {% if among %}
        from versions where {{ own }} and hash in (from {{ among }})
        {% else %}
        from versions where {{ own }} and cell_paths <> {{ bind(wanted | tojson | string) }}
        union all
        select {{ columns }}, cells
        from versions where {{ own }} and cell_paths = {{ bind(wanted | tojson | string) }}
        {% endif %}
    )
{%- endmacro %}

{# A side's rows, from the store or from a file's frame, with their reconciliation key. `among` is a table of hashes. #}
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
                {{ stored_rows(side, ended, among) }}
            {% else %}
                select *, 'row ' || position as id, null::bigint as time, false as deleted,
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
