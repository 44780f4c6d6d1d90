"""Getting a strategy's rows: `plan/` the windows, `read/` and prove them, `stage/` their rows."""
