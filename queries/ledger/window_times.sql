select id, finished from window_log where list_contains($ids::bigint[], id)
