insert into {{ table }} by name from appended
