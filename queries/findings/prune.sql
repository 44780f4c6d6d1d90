-- Every run keeps its summary and its changes. Whole lists are kept for the last two of each sort.
delete from finding_log
where check_id in (
    select id from checks
    where reconciliation = $name
    qualify row_number() over (partition by ranged, automatic order by id desc) = 3
);

-- Those that only kept a screen current are no record of anything.
delete from checks
where id in (
    select id from checks where reconciliation = $name and automatic qualify row_number() over (order by id desc) > 3
)
