-- Signed ranges, and what has changed in them since.

-- name: add
-- One that an earlier format kept only here gives way to its line in the journal.
delete from sign_off_log where digest = $digest and made_at = $made_at;
insert into sign_off_log values ($id, $name, $start, $end, $actor, $reason, $made_at, $digest, $bridge, $settings, 0, 0, [], $approved_by, null)

-- name: standing
-- A later signature for all of a range takes the place of the earlier.
with own as (
    from sign_off_log
    where list_contains($ids::bigint[], id) or (reconciliation = $name and id not in (select id from decisions))
)
select id, $name as reconciliation, start_time as start, end_time as "end", actor, reason, made_at, digest, bridge,
    settings, through, changed, changed_keys, approved_by, grounds, list_contains($ids::bigint[], id) as in_journal
from own as signed
where not exists (
    from own as later
    where (later.made_at, later.id) > (signed.made_at, signed.id)
        and later.start_time <= signed.start_time and later.end_time >= signed.end_time
)
order by made_at, id

-- name: pairs
select decision * 4294967296 + pair as pair, side, key, id, hash, amount, currency, how, fee
from decided_rows
where decision in (select unnest($ids::bigint[])) and pair is not null

-- name: last_decision
select max(id) from decisions where action in ('reopen', 'unpair') or $of_any_kind

-- name: taken_back
select coalesce(key, decided_rows.id) as label
from decided_rows
join decisions on decisions.id = decision
where decision > $id and action in ('reopen', 'unpair')

-- name: touched
-- Whether a row has come, gone or been missed that is dated in the range, or has the id or the key of a signed one.
{% from 'sides.macros' import key_in %}
with touched as materialized (
    select time, key as id, hash, {{ key_in(key) }} as key
    from versions
    where strategy = $strategy and (window_id > $since or ended_by > $since or (ended_by is null and absence is not null and not deleted))
),
signed as (select id, key, hash from decided_rows where decision = $id and exists (from touched))
select count(*) from touched
where time between $start and $end - 1
    or hash in (select hash from signed) or id in (select id from signed) or key in (select key from signed)
