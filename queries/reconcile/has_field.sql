{% from 'reconcile/macros.sql' import rows, cell with context %}
select true from {{ rows(side) }} where {{ cell(side, path) }} is not null limit 1
