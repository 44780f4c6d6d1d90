-- Sets aside the keys that plainly match: one live row on each side, with equal signatures. Returns how many.
-- `source_repeats` and `target_repeats` are registered frames: the hashes of the keys that a side holds more than once.
-- Hashes only find repeats, where a collision costs a closer look. A match is always on the key's own text.
create or replace temp table suspects as
select coalesce(source.key, target.key) as key
from (from source_keys where live and hash(key) not in (from source_repeats)) as source
full join (from target_keys where live) as target on source.key = target.key
where source.signature is distinct from target.signature or $near_to is not null;

create or replace temp table tally as
with both_sides as (
    {% for side in ('source', 'target') %}
    {{ 'union all' if not loop.first }}
    select * exclude (row, signature), {{ loop.first }} as of_source
    from {{ side }}_keys
    where key is not null {{ 'and live' if side == 'target' }}
        and hash(key) in (select hash(key) from suspects union from source_repeats union from target_repeats)
    {% endfor %}
)
select key, count(*) filter (of_source and live) as sources, count(*) filter (not of_source) as targets,
    bool_or(in_range) as in_range, bool_or(deleted) as deleted_at_source,
    count(*) filter (of_source and live and in_range) as counted
from both_sides
group by key
having sources > 0 or (targets > 0 and bool_and(in_scope));

select count(*) - (select coalesce(sum(counted), 0) from tally) from source_keys where live and in_range and key is not null
