select scope, staging, address, coverage, revision from strategy_state where strategy = $strategy
