update versions set absence = 'excused'
where strategy = $strategy and ended_by is null and absence = 'absent'
    and coalesce(time, 0) >= $start and coalesce(time, 0) < $end
