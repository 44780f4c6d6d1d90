select start_time as start, end_time as "end", served, repeats, repeated_keys
from window_log
where strategy = $strategy and not superseded and repeats > 0
order by start_time desc
limit 200
