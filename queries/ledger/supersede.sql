update window_log set superseded = true
where strategy = $strategy and not superseded and start_time >= $start and end_time <= $end
returning counted_from, counted_to
