select hash, any_value(coalesce(fields, data))
from versions semi join sampled using (hash)
group by hash
