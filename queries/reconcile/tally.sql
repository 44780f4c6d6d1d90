{% from 'reconcile/macros.sql' import rows, signatures, folded with context %}
-- Sets aside the keys that plainly match, as one count on a line with no key, and keeps the rest for a closer look.
create or replace temp table tally as
with both_sides as (
    select key, (in_scope and not deleted)::int as of_source, 0 as of_target,
        (in_range::int + 2 * (in_range and in_scope and not deleted)::int
            + 4 * (not in_scope)::int + 8 * deleted::int)::utinyint as flags,
        case when in_scope and not deleted then {{ signatures(source, rules) }} end as signature
    from {{ rows(source) }}
    union all
    select key, 0, 1, in_range::utinyint, {{ signatures(target, rules) }}
    from {{ rows(target) }}
    where in_scope and not deleted
), keyed as (
    select key, count(*) filter (of_source = 1) as sources, count(*) filter (of_target = 1) as targets,
        bit_or(flags) as flags, min(signature) = max(signature) as alike
    from both_sides
    where key is not null
        {% if near_to is not none %}
        -- Its spellings, and the long numbers that rounding could confuse with it.
        and ({{ folded('key', source.key | length) }} = {{ folded('$near_to::varchar', source.key | length) }}
            {% if source.key | length > 1 %}or regexp_matches($near_to::varchar, $numeric){% endif %}
            or (regexp_full_match($near_to::varchar, $numeric) and regexp_full_match(key, $numeric)
                and try_cast(replace(key, ',', '.') as double) / try_cast(replace($near_to::varchar, ',', '.') as double)
                    between 1 - if(contains(upper(key || $near_to), 'E'), 1e-5, 1e-14)
                    and 1 + if(contains(upper(key || $near_to), 'E'), 1e-5, 1e-14)))
        {% endif %}
    group by key
)
select
    case when not (sources = 1 and targets = 1 and alike and $near_to is null) then key end as odd_key,
    max(sources) as sources, max(targets) as targets,
    bool_or(flags & 1 > 0) as in_range, bool_or(flags & 8 > 0) as deleted_at_source,
    count(*) filter (flags & 2 > 0) as keys
from keyed
where sources > 0 or (targets > 0 and flags & 4 = 0)
group by 1;

select coalesce(sum(keys), 0) from tally where odd_key is null
