select count(*) from finding_log
where list_contains($checks::bigint[], check_id) and cause = 'unmapped' and acceptance is null and contains(detail, $phrase)
