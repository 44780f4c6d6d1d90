select kind, key from finding_log where check_id = $check and acceptance is null
