-- What was read of each strategy, and what is known from it.

-- name: state
select scope, staging, address, coverage, revision, learned, saved, inputs from strategy_state where strategy = $strategy

-- name: save_state
update strategy_state set scope = $scope, staging = $staging, address = $address, coverage = $coverage,
    revision = $revision, learned = $learned, saved = $saved, inputs = $inputs, format = $format
where strategy = $strategy

-- name: scopes
select strategy, scope, format from strategy_state

-- name: move_scope
-- The operator's word on a strategy's doubts is given for its scope.
update strategy_state set scope = $new, format = 3 where strategy = $strategy;
update doubts set facts = replace(facts, $old, $new) where contains(facts, $old);
update decided_rows set facts = replace(facts, $old, $new) where kind = 'doubt' and contains(facts, $old);
update versions set part = ($parts::integer[])[part + 1] where strategy = $strategy and $by_values and part between 0 and len($parts::integer[]) - 1

-- name: supersede
{% from 'records.macros' import in_a_window %}
update window_log set superseded = true
where strategy = $strategy and not superseded
    and start_time >= list_min($starts::bigint[]) and end_time <= list_max($ends::bigint[])
    and {{ in_a_window('start_time', 'end_time') }}
returning start_time as start, counted_from, counted_to

-- name: furthest_read
select arg_max(started, (end_time, started)) from window_log where strategy = $strategy

-- name: doubts
select code, facts, said, acceptance from doubts where name = $name

-- name: raise_doubt
delete from doubts where name = $name and code = $code and facts = $facts and acceptance is null;
insert into doubts
select $name, $code, $facts, $said, null
where not exists (from doubts where name = $name and code = $code and facts = $facts)

-- name: drop_open_doubts
delete from doubts where name = $name and acceptance is null

-- name: settle_doubt
update doubts set acceptance = $acceptance
where name = $name and code = $code and acceptance is {{ 'not' if acceptance is none }} null

-- name: parents
-- Each value of the parent's field, with a digest of its rows now and when its details were last read.
with current as (
    select cell{{ cell }} as parent, sum(hash)::varchar as digest, as_sent(any_value(data)) as data
    from versions
    where strategy = $input and ended_by is null and not deleted and cell{{ cell }} <> ''
    group by all
)
select parent, current.digest, data
from current
full join (from parents where strategy = $strategy) as read using (parent)
where $every or current.digest is distinct from read.digest
order by parent

-- name: parents_read
delete from parents where strategy = $strategy and parent in (select unnest($parents::varchar[]));
insert into parents
select * from (select $strategy, unnest($parents::varchar[]), unnest($digests::varchar[]) as digest) where digest is not null

-- name: rename
{% for table in ('versions', 'strategy_state', 'window_log', 'value_counts', 'value_marks', 'parents', 'once_unmapped', 'balance_checks') %}
update {{ table }} set strategy = $new where strategy = $old;
{% endfor %}
{% for table in ('doubts', 'decisions') %}
update {{ table }} set name = $new where name = $old;
{% endfor %}
delete from schedules where kind = 'strategy' and name = $new;
update schedules set name = $new where kind = 'strategy' and name = $old
