select kind, key, cause from finding_changes where check_id = $check and change = 'cleared' limit $most
