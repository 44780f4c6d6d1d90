select detail from outbox
where target = $target and key = $key and step = 0 and event = 'acknowledged'
order by id desc
limit 1
