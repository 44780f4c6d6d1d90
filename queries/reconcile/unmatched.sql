select key, sources > 0
from tally
where (targets = 0 or (sources = 0 and not deleted_at_source))
    and (sources = 0 or $with_sources) and regexp_full_match(key, $pattern)
{% if first_only %}limit 1{% endif %}
