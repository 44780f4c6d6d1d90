select key, hash, copy, deleted, inside or time is null as own from known where absence is null
