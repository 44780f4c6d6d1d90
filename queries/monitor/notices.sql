from notices order by id
