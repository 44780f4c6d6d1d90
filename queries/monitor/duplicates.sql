select strategy, sum(served)::bigint as served, sum(repeats)::bigint as repeats,
    coalesce(sum(served) filter (finished >= $since), 0)::bigint as served_lately,
    coalesce(sum(repeats) filter (finished >= $since), 0)::bigint as repeats_lately
from window_log
where not superseded and status <> 'failed'
group by strategy
