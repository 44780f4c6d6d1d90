select facts, max(acceptance) from accepted_findings where reconciliation = $name group by facts
