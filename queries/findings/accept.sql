{% from 'findings/macros.sql' import chosen with context %}
{% if undo %}
delete from accepted_findings
where reconciliation = $name and facts in (select facts from finding_log where {{ chosen(filter) }});
{% else %}
insert into accepted_findings
select distinct $name, facts, $acceptance from finding_log where {{ chosen(filter) }} and acceptance is null;
{% endif %}

select count(*) from finding_log where {{ chosen(filter) }} and acceptance is {{ 'not' if undo }} null
