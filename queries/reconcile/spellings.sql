{% from 'reconcile/macros.sql' import folded with context %}
-- Each target key that has no exact partner, with the source keys that it could be a spelling of.
select distinct orphan.key, source.key, coalesce(tally.targets = 0, false) as unmatched
from (
    select key, {{ folded('key', source.key | length) }} as fold from tally where sources = 0 and not deleted_at_source
) as orphan
join (select key, {{ folded('key', source.key | length) }} as fold from source_keys where live) as source using (fold)
left join tally on tally.key = source.key
