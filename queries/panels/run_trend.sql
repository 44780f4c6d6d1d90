select lag, latency, errors / requests as errors
from run_log
where kind = $kind and name = $name and requests > 0
order by id desc
limit $most
