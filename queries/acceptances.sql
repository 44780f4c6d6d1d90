-- What operators have said of findings: acceptances, notes and pairs.

-- name: accepted
select rowid as row, * exclude (reconciliation) from accepted_findings where reconciliation = $name

-- name: left_behind
select key, min(reconciliation) from accepted_findings
where kind = 'missing' and not list_contains($names::varchar[], reconciliation)
group by key

-- name: end
delete from accepted_findings where rowid in (select row from ended)

-- name: mark
-- In every list that is kept. `chosen` holds findings of one of them.
{% set same = 'finding.kind = chosen.kind and finding.key = chosen.key and finding.side is not distinct from chosen.side' %}
delete from accepted_findings as finding using chosen where reconciliation = $name and {{ same }};
update finding_log as finding set acceptance = $acceptance
from chosen
where check_id in (select id from checks where reconciliation = $name and listed) and {{ same }}
    {% if acceptance is not none %}and finding.facts is not distinct from chosen.facts{% endif %}

-- name: listed
select id, name, said, reason, actor, made_at from acceptances where list_contains($ids::bigint[], id) order by id

-- name: in_format_1
select facts, max(acceptance) from accepted_in_format_1 where reconciliation = $name group by facts

-- name: moved_from_format_1
delete from accepted_in_format_1 where reconciliation = $name and ($all or facts in (select unnest($facts::ubigint[])))

-- name: notes
select key, owner, note from notes where reconciliation = $name

-- name: note
merge into notes
using (select distinct $name as reconciliation, key, $owner::varchar as owner, $note::varchar as note, $actor as actor, $now as made_at from chosen) as new
using (reconciliation, key)
when matched then update set
    owner = nullif(coalesce(new.owner, notes.owner), ''), note = nullif(coalesce(new.note, notes.note), ''),
    actor = new.actor, made_at = new.made_at
when not matched then insert values (new.reconciliation, new.key, nullif(new.owner, ''), nullif(new.note, ''), new.actor, new.made_at);
delete from notes where owner is null and note is null

-- name: pairs
select key, target_id, acceptance from hand_pairs where reconciliation = $name order by key, target_id

-- name: unpair
delete from hand_pairs where reconciliation = $name and key = $key and target_id = coalesce($id, target_id)

-- name: has_row
select count(*) from versions
where strategy = $strategy and ended_by is null and not deleted and coalesce(key, '#' || hash % 1000000000000) = $id
