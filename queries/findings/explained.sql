select count(*) from finding_log
where check_id = $check and cause = $cause and acceptance is null and coalesce(time >= $start and time < $end, true)
