select id, basis, summary from checks where id = $check
