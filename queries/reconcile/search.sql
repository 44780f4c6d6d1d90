{% from 'reconcile/macros.sql' import rows, folded with context %}
{% from 'store/macros.sql' import field_values with context %}
select key, id, {{ 'null' if how in ('key', 'part') else 'document' }}
from {{ rows(side) }}
where
{% if how == 'key' %}
    {{ folded('key', side.key | length) }} = {{ folded('$text::varchar', side.key | length) }} or id = $text
{% elif how == 'part' %}
    contains(upper(key), upper($text))
{% elif how == 'field' %}
    len(list_filter({{ field_values('document', path) }}, lambda value:
        value = $text or try_cast(replace(value, ',', '') as double) = try_cast($number as double))) > 0
{% else %}
    contains(document, $text) or contains(lower(document), lower($escaped))
{% endif %}
limit $most
