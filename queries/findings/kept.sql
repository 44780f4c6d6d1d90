-- The runs whose findings `prune` keeps, latest first.
select summary from checks
where reconciliation = $name and ($automatic or not automatic)
qualify row_number() over (partition by ranged, automatic order by id desc) <= 2
order by id desc
