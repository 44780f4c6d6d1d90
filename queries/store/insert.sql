insert into {{ table }} ({{ row | join(', ') }})
values ({% for column in row %}{{ bind(row[column]) }}{{ ', ' if not loop.last }}{% endfor %})
