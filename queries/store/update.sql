update {{ table }}
set {% for column in changes %}{{ column }} = {{ bind(changes[column]) }}{{ ', ' if not loop.last }}{% endfor %}
where {% for column in where %}{{ column }} = {{ bind(where[column]) }}{{ ' and ' if not loop.last }}{% endfor %}
