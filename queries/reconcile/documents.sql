select hash, any_value(document) from odd_rows semi join sampled using (hash) group by hash
