select least(greatest((time - $since) // $bucket, 0), $buckets - 1) as bucket, count(*) as findings
from finding_log
where check_id = $check and kind = 'duplicate' and time >= $since and (copies ->> '$[0].side') = $role
group by all
