select coalesce(max(through), 0) from value_marks where strategy = $strategy and field = $label
