-- A deletion is a new version that keeps the row's last data.
create or replace temp table doomed as
select rowid as row from versions
where strategy = $strategy and ended_by is null and not deleted
{% if listed %}
    -- A row that is newer than the window was restored after that deletion.
    and key in (select key from listed) and coalesce(time, 0) < $end
{% else %}
    and absence is not null and coalesce(time, 0) >= $start
{% endif %};

insert into versions by name
select * replace (true as deleted, $window_id as window_id, null as page)
from versions where rowid in (select row from doomed);

update versions set ended_by = $window_id where rowid in (select row from doomed);

select count(*) from doomed
