delete from notices where list_has_all(sent_to, $targets::varchar[])
