select distinct key from versions semi join listed using (key) where strategy = $strategy and ended_by is null
