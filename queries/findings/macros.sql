{# Narrows a check's findings, for listing, grouping and accepting. #}
{% macro chosen(filter) -%}
    check_id = $check
    {% if filter.kind %}and kind = {{ bind(filter.kind) }}{% endif %}
    {% if filter.cause %}and cause = {{ bind(filter.cause) }}{% endif %}
    {% if filter.keys %}and list_contains({{ bind(filter.keys) }}::varchar[], finding_log.key){% endif %}
    {% if filter.facts %}and list_contains({{ bind(filter.facts) }}::ubigint[], facts){% endif %}
    {% if filter.span %}and finding_log.time >= {{ bind(filter.span[0]) }} and finding_log.time < {{ bind(filter.span[1]) }}{% endif %}
    {% if filter.timeless %}and finding_log.time is null{% endif %}
    {% if filter.timed %}and finding_log.time is not null{% endif %}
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
