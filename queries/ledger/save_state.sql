merge into strategy_state
using (
    select $strategy as strategy, $scope as scope, $staging as staging, $address as address, $coverage as coverage,
        $revision as revision
)
using (strategy)
when matched then update
when not matched then insert
