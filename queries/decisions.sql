-- What operators have decided: acceptances, pairs and signatures. These tables are a copy of the journal's lines.

-- name: macros
{% macro same(side) -%}
    ({{ side }}_at = ${{ side }}_at or (config = $config and {{ side }} = ${{ side }}))
{%- endmacro %}
{# Those made for this reconciliation, or for its two systems under a name that has left the config. #}
{% macro own() -%}
    (
        (name = $name and coalesce(config = $config, true))
        or ((name = $name or not list_contains($names::varchar[], name)) and {{ same('source') }} and {{ same('target') }})
    )
{%- endmacro %}
{# Those made about its target, under any name. #}
{% macro about_target() -%}
    ({{ own() }} or {{ same('target') }} or target_at is null)
{%- endmacro %}
{% macro taken_back(actions) -%}
    exists (
        from decided_rows as later
        join decisions as undoing on undoing.id = later.decision
        where later.undoes = decisions.entry and undoing.action in ({{ actions }})
            {% for column in ('kind', 'side', 'key', 'id', 'currency') %}
            and later.{{ column }} is not distinct from decided.{{ column }}
            {% endfor %}
    )
{%- endmacro %}

-- name: standing
-- The rows of these decisions that nobody has undone. An accepted finding that has gone is `cleared`.
{% from 'decisions.macros' import taken_back %}
select decided.rowid as row, decided.*, entry, name, settings, until, reason, {{ taken_back("'clear'") }} as cleared
from decided_rows as decided
join decisions on decisions.id = decision
where decision in (select unnest($ids::bigint[])) and undoes is null and kind <> 'doubt'
    and not {{ taken_back("'reopen', 'unpair'") }}
order by decision desc, row

-- name: own
{% from 'decisions.macros' import own, about_target %}
select id from decisions where action = $action and {{ about_target() if any_name else own() }}

-- name: seen
update decided_rows set seen_under = $settings, seen_facts = seen.facts from seen where decided_rows.rowid = seen.row

-- name: rows
select * exclude (decision, seen_under, seen_facts) from decided_rows where decision = $id

-- name: headers
select id, {{ columns | join(', ') }} from decisions order by id

-- name: has_entry
select count(*) from decisions where entry = $entry

-- name: give_word
-- `decided` has the doubts that a decision settles, or opens again.
delete from doubts using decided where kind = 'doubt' and name = key and code = id and doubts.facts = decided.facts;
insert into doubts select key, id, facts, detail, $acceptance from decided where kind = 'doubt'

-- name: outdate_findings
update checks set basis = '' where listed

-- name: file_by_systems
update decisions set config = $config, source = $source, target = $target, source_at = $source_at, target_at = $target_at
where name = $name and config is null

-- name: unfiled
select distinct name from decisions where config is null

-- name: listed
select id, name, said, reason, actor, made_at, until, approved_by from decisions where list_contains($ids::bigint[], id) order by id

-- name: mark
-- In lists of findings that are kept. `chosen` holds findings of one of them.
update finding_log as finding set acceptance = $acceptance
from chosen
where check_id in (select unnest($checks::bigint[]))
    {% for column in ('kind', 'key', 'side', 'currency') + (('facts', 'amount') if acceptance else ()) %}
    and finding.{{ column }} is not distinct from chosen.{{ column }}
    {% endfor %}

-- name: in_format_1
select facts, max(acceptance) from accepted_in_format_1 where reconciliation = $name group by facts

-- name: moved_from_format_1
delete from accepted_in_format_1 where reconciliation = $name and ($all or facts in (select unnest($facts::ubigint[])))

-- name: carries
select count(*) from decisions where until is not null

-- name: approvals
select * exclude (waiting) from approvals where waiting order by id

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
