select strategy, count(*) filter (not deleted) as records, count(*) filter (deleted) as deleted
from versions
where ended_by is null
group by strategy
