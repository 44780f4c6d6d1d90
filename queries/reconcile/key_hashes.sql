select hash(key) as hash from {{ side }}_keys where live and key is not null
