select summary ->> 'verdict' from checks
where reconciliation = $name and not ranged and not automatic and actor <> 'scheduler'
order by id desc
limit 1
