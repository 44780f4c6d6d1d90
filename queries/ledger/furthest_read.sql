select arg_max(started, (end_time, started)) from window_log where strategy = $strategy
