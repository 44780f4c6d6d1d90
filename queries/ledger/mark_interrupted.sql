update run_log set status = 'interrupted', message = 'the engine stopped during this run' where status = 'running'
