from page_log where window_id = $window_id order by sequence
