select basis, summary from checks
where reconciliation = $name
    {% if ranged is not none %}and ranged = $ranged{% endif %}
    {% if by_hand %}and not automatic{% endif %}
order by id desc
limit 1
