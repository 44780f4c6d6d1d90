select delivery, step, steps, event, detail, made_at from outbox where target = $target and key = $key order by id
