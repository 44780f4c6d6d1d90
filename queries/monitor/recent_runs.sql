select status, message, received, lacking, requests, errors
from run_log
where kind = $kind and name = $name and id > $after and actor = 'scheduler' and trigger not in ('gaps', 'rerun')
    and status not in ('running', 'cancelled', 'interrupted', 'deferred') and (kind = 'strategy' or requests > 0)
order by id desc
limit $most
