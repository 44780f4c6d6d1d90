update versions set ended_by = $window_id
where rowid in (select row from fates where fate = 'replaced' or (fate = 'dropped' and $whole_read));

update versions set absence = null
where rowid in (select row from fates where fate = 'same' and absence is not null);

update versions set absence = 'absent'
where rowid in (select row from fates where fate = 'absent' and absence is null and $whole_read)
