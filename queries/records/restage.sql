update versions set key = restaged.key, key_hash = restaged.key_hash, time = restaged.time, fields = restaged.fields,
    cell_paths = ''
from restaged
where versions.rowid = restaged.row
