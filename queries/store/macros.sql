{# The text at a path of a row's JSON. A name that itself holds a dot wins over the nested reading. #}
{% macro field(document, path) -%}
    {%- if '.' in path or '[' in path -%}
        coalesce(json_extract_string({{ document }}, {{ bind(pointer([path])) }}),
            json_extract_string({{ document }}, {{ bind(pointer(segments(path))) }}))
    {%- else -%}
        json_extract_string({{ document }}, {{ bind(pointer([path])) }})
    {%- endif -%}
{%- endmacro %}

{# As `field`, but a list, with an item for each detail row where the path has `[]`. #}
{% macro field_values(document, path) -%}
    {%- if '[]' in segments(path) -%}
        json_extract_string({{ document }}, {{ bind(wildcard(path)) }})
    {%- else -%}
        [{{ field(document, path) }}]
    {%- endif -%}
{%- endmacro %}

{% macro blank_to_null(text) -%}
    case when {{ text }} < '!' and trim({{ text }}) = '' then null else {{ text }} end
{%- endmacro %}
