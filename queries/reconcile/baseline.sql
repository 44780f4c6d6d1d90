select coalesce(fields, data) from versions
where rowid in (
    select rowid from versions where strategy = $strategy and ended_by is null and not deleted order by hash limit $most
)
