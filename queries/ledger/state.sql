select scope, staging, coverage, revision from strategy_state where strategy = $strategy
