select
    count(*) filter (absence is distinct from 'excused') as known,
    count(*) filter (absence = 'absent') as vanished,
    min(time) filter (absence is not null) as earliest,
    max(time) filter (absence is not null) as latest
from versions
where strategy = $strategy and ended_by is null and not deleted and time >= $start and time < $end
