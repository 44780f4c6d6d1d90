select distinct key from source_keys where live and regexp_full_match(key, $pattern)
