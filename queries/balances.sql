-- A strategy's running balance.

-- name: rows
select {{ 'key as id, ' if in_order }}hash, time, {{ columns | join(', ') }}
from versions
where strategy = $strategy and ended_by is null and not deleted and absence is distinct from 'contested'
    and coalesce(time >= $start, true)
{% if in_order %}order by length(key), key, rowid{% endif %}

-- name: found
select found from balance_checks where strategy = $strategy

-- name: save
delete from balance_checks where strategy = $strategy;
insert into balance_checks values ($strategy, $found)

-- name: drop_open_doubts
delete from doubts where name = $name and code = 'balance' and acceptance is null
