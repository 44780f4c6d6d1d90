-- The runs of each reconciliation, and their findings.

-- name: basis
select to_json([
    (select [count(*), max(id)] from decisions where action in ('pair', 'unpair')),
    -- What is carried changes with each decision, and as days pass.
    (select if(count(until) > 0, [count(*) filter (action <> 'clear'), count(*) filter (until < $now)], null) from decisions),
    (select [count(*), max(acceptance)] from doubts where list_contains($names::varchar[], name) and acceptance is not null),
    (select [count(*), max(sequence)] from outbox where target = $target),
    (select list(revision order by strategy) from strategy_state where list_contains($names::varchar[], strategy))
])::varchar

-- name: runs
-- Those whose findings are kept, the latest first.
select id, made_at, ranged, automatic, actor, basis, settings, through, facts
from checks
where reconciliation = $name and listed
    {% if id %}and id = $id{% endif %}
    {% if ranged is not none %}and ranged = $ranged{% endif %}
order by id desc
{% if most %}limit $most{% endif %}

-- name: items
select {{ columns | join(', ') if columns else '* exclude (check_id, source_hashes, target_hashes)' }}
from finding_log
where check_id = $check
    {% if kinds %}and list_contains($kinds::varchar[], kind){% endif %}
    {% if key is not none %}and (
        key = $key or list_contains(keys, $key) or len(list_filter(members, lambda member: $key in (member.key, member.id))) > 0
    ){% endif %}

-- name: of_rows
-- The lines that the rows in `among` are on, each with the hashes of its other side's rows.
with members as (
    select position, unnest({{ role }}_hashes) as hash from finding_log where check_id = $check
)
select kind, cause, amount, currency, acceptance is not null as accepted,
    coalesce({{ other }}_hashes, [{{ other }}_hash]) as partners
from finding_log
where check_id = $check and (
    {{ role }}_hash in (select hash from among) or position in (select position from members semi join among using (hash))
)

-- name: suspects
select * exclude (check_id) from suspects where check_id = $check

-- name: changes_by_people
select count(*) from audit_log

-- name: prune
-- Every run keeps its summary. Findings are kept for the last of each sort, and one more where it may still be in view.
update checks set listed = false
where id in (
    select id from checks
    where reconciliation = $name and listed
    qualify row_number() over (partition by ranged, automatic, actor = 'scheduler' order by id desc) > 1 + (automatic or ranged)::integer
);
delete from finding_log where check_id in (select id from checks where reconciliation = $name and not listed);
delete from suspects where check_id in (select id from checks where reconciliation = $name and not listed);
-- Those that only kept a screen current are no record of anything.
delete from checks where reconciliation = $name and automatic and not listed

-- name: names
select reconciliation as name, arg_max(sides, id) as sides from checks group by reconciliation

-- name: rename
{% for table in ('checks', 'finding_changes', 'accepted_in_format_1', 'notes', 'looks', 'sign_off_log') %}
update {{ table }} set reconciliation = $new where reconciliation = $old;
{% endfor %}
{% for table in ('doubts', 'decisions') %}
update {{ table }} set name = $new where name = $old;
{% endfor %}
delete from schedules where kind = 'reconciliation' and name = $new;
update schedules set name = $new where kind = 'reconciliation' and name = $old
