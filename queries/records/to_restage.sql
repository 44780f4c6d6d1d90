select rowid as row, data, fields from versions
where strategy = $strategy and ended_by is null and rowid > $after
order by rowid
limit $most
