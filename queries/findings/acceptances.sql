select id, name, what, reason, actor, made_at from acceptances where list_contains($ids::bigint[], id) order by id
