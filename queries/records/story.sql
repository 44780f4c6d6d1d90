select key, time, hash, deleted, absence, ended_by is null as current, data, run, start_time, end_time, finished as staged,
    page_log.pass, page_log.page
from (
    from versions
    where strategy = $strategy
        and (key in (select unnest($ids::varchar[])) or (key is null and hash in (select unnest($hashes::ubigint[]))))
) as versions
left join window_log on window_log.id = versions.window_id
left join page_log on page_log.window_id = versions.window_id and page_log.sequence = versions.page
order by versions.window_id, time, copy
