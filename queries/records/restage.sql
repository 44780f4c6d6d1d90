update versions set key = restaged.key, time = restaged.time, fields = restaged.fields
from restaged
where versions.rowid = restaged.row
