select
    (select max(id) from acceptances where name = $name),
    (select max(id) from outbox where target = $target),
    (select list(revision order by strategy) from strategy_state where strategy in ($source, $target))
