-- A pull that failed has an alert of its own; these are the errors that retries absorbed, and refused writes.
select kind, name, sum(requests)::bigint as requests, sum(errors)::bigint as errors
from run_log
where finished >= $since and requests > 0 and (kind = 'delivery' or status <> 'failed')
group by all
