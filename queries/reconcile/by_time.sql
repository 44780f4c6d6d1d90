{% from 'reconcile/macros.sql' import rows, cell with context %}
-- Quarter hours, which fall whole into a day in every zone. An amount that DECIMAL would round is left as text.
select time // 900000 * 900000 as quarter, case when not fits then amount end as unsummed,
    count(*) as rows, sum(case when fits then amount::decimal(38, 10) end) as total
from (
    select time, {{ cell(side, path) if path else 'null::varchar' }} as amount,
        regexp_full_match(amount, '-?[0-9]{1,20}(\.[0-9]{1,10})?') as fits
    from {{ rows(side) }}
    where in_range and in_scope and not deleted
)
group by all
