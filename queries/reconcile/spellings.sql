{% from 'reconcile/macros.sql' import rows, folded with context %}
-- Each target key that has no exact partner, with the source keys that it could be a spelling of.
select distinct orphan.key, source.key, coalesce(tally.targets = 0, false) as unmatched
from (
    select odd_key as key, {{ folded('odd_key', source.key | length) }} as fold
    from tally where sources = 0 and odd_key is not null and not deleted_at_source
) as orphan
join (select key, {{ folded('key', source.key | length) }} as fold from {{ rows(source) }} where in_scope and not deleted) as source using (fold)
left join tally on tally.odd_key = source.key
