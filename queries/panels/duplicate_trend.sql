select strategy, least(greatest((if(start_time = 0, finished, start_time) - $since) // $bucket, 0), $buckets - 1) as bucket,
    sum(repeats) / sum(served) as rate
from window_log
where not superseded and status <> 'failed' and served > 0 and end_time > $since
group by all
