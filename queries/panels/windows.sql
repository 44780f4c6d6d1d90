select id as window_id, start_time as start, end_time as "end", status, reason, superseded,
    expected_rows, received_rows, expected_pages, received_pages, passes, run
from window_log
where strategy = $strategy and (
    (not superseded and status in ('complete', 'open')) or list_contains($gap_windows::bigint[], id)
)
