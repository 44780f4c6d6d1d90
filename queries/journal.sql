-- `outbox` is the database's copy of the journal, and answers every question about it.

-- name: mark
from journal_mark

-- name: copy
insert into outbox by name select *, nextval('ids') as id from (from lines anti join outbox using (entry) order by sequence);
delete from journal_mark;
insert into journal_mark values ($start, $stop, $entry)

-- name: lines
select (select count(*) from outbox) + (select count(*) from decisions)

-- name: all
select {{ columns | join(', ') }} from outbox order by sequence

-- name: last_sequence
select max(sequence) from outbox

-- name: latest
-- Where each key's delivery to one target stands. Lines that may be of the same target under another name or address
-- count too, unless their row was seen there.
with related as (
    select *,
        coalesce(system = $system or $system is null, true) as same_system,
        not list_contains($strategies::varchar[], target) as renamed,
        coalesce(write_path = $write_path or list_path = $list_path, false) as same_path,
        same_system and (target = $target or renamed and same_path) as own
    from outbox
    where (target = $target or same_path and (same_system or renamed) or renamed and system = $system)
        {% if keys is not none %}and (key in (select unnest($keys::varchar[])) or row_id in (select unnest($row_ids::varchar[]))
            or row_hash in (select unnest($row_hashes::ubigint[]))){% endif %}
),
counted as (
    select *,
        row_number() over later = 1 as is_last,
        (event = 'intent' and coalesce(lag(event) over later, '') not in ('unsent', 'refused'))::integer as went
    from related
    window later as (partition by key, own order by sequence desc)
)
select key, row_id, row_hash, lines, delivery, event, step, steps, digest, made_at, said, sends
from (select *, sum(went) over (partition by key, step)::bigint as sends from counted)
where is_last and (own or event <> 'confirmed')
qualify row_number() over (partition by key order by sequence desc) = 1
    {% if keys is none %}and not (event = 'confirmed' and step = steps - 1){% endif %}
order by sequence

-- name: header_reply
select detail from outbox where key = $key and digest = $digest and step = 0 and event = 'acknowledged' order by sequence desc limit 1

-- name: story
select delivery, step, steps, event, said, made_at from outbox where target = $target and key = $key order by sequence

-- name: troubles
-- Keys whose delivery needs a person, unless the standing findings show that they arrived or were accepted.
select delivery, event, midway, count(*) as keys, min(key) as example
from (
    select *, event <> 'unseen' and step + (event in ('acknowledged', 'confirmed'))::integer between 1 and steps - 1 as midway
    from outbox
    where target = $target and key in (select key from outbox where target = $target group by key having arg_max(event, sequence) <> 'confirmed' or arg_max(step < steps - 1, sequence))
    qualify row_number() over (partition by key order by sequence desc) = 1
)
where if($busy, event in ('refused', 'unseen', 'unknown', 'short'), true) and (
    midway or (
        (event in ('refused', 'unseen', 'unknown', 'intent') or (event = 'acknowledged' and made_at < $overdue))
        and key in (select key from finding_log where check_id = $check and kind in ('missing', 'pending') and acceptance is null)
    )
)
group by all
order by all

-- name: plan
select keys, named, resend from plans where id = $id and delivery = $delivery order by made_at desc limit 1

-- name: save_plan
delete from plans where id = $id or made_at < $now - 7 * 86400000;
insert into plans values ($id, $delivery, $now, $keys, $named, $resend)

-- name: rename
update outbox set target = $new where target = $old
