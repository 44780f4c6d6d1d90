{% from 'reconcile/macros.sql' import rows, signatures, folded with context %}
-- Each side's keys, and what is compared. Taking them out of the rows is the slow part, so it is done once.
-- Rows are found again by hash: a checkpoint can renumber rowids, even under a transaction that only reads.
{% for side in (source, target) %}
create or replace temp table {{ side.name }}_keys as
select hash as row, key, in_range, in_scope, deleted, in_scope and not deleted as live,
    {{ signatures(side, rules) }} as signature
from {{ rows(side) }}
{% if near_to is not none %}
-- The spellings of one key, and the long numbers that rounding could confuse with it.
where {{ folded('key', source.key | length) }} = {{ folded('$near_to::varchar', source.key | length) }}
    {% if source.key | length > 1 %}or (key is not null and regexp_matches($near_to::varchar, $numeric)){% endif %}
    or (regexp_full_match($near_to::varchar, $numeric) and regexp_full_match(key, $numeric)
        and try_cast(replace(key, ',', '.') as double) / try_cast(replace($near_to::varchar, ',', '.') as double)
            between 1 - if(contains(upper(key || $near_to), 'E'), 1e-5, 1e-14)
            and 1 + if(contains(upper(key || $near_to), 'E'), 1e-5, 1e-14))
{% endif %};
{% endfor %}
