"""`qsync status` for a person."""

from collections.abc import Iterator

from rich.console import RenderableType

from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, Answer, between, line, number, percent, state, table, when
from qsync_tui.text import counted, words
from qsync_tui.times import show_duration

_MOST_LINES = 10


def next_run(entry: Answer, pattern: str = "%m-%d %H:%M") -> tuple[str, str]:
    if entry["paused"]:
        return "paused", WARN
    return ("off", QUIET) if entry.get("switched_on") is False else (when(entry["next_run"], pattern), QUIET)


def lag(strategy: Answer) -> str:
    return "–" if strategy["lag_seconds"] is None else show_duration(max(strategy["lag_seconds"], 1) * 1000)


def open_gaps(strategy: Answer) -> int:
    return sum(gap["status"] != "accepted" for gap in strategy["gaps"])


def status_report(status: Answer) -> Iterator[RenderableType]:
    rows = [
        [
            *(each["name"], number(each["records"]), when(each["cursor"], "%Y-%m-%d %H:%M"), lag(each)),
            *(percent(each["duplicate_rate"]), number(open_gaps(each), WARN), next_run(each)),
        ]
        for each in status["strategies"]
    ]
    yield table(["STRATEGY", "ROWS>", "COMPLETE TO", "LAG>", "DUPES>", "GAPS>", "NEXT"], rows)
    for each in status["strategies"]:
        for gap in each["gaps"][:_MOST_LINES]:
            yield line(state(gap["status"]), f"  {each['name']} {between(gap)}: {gap['reason']}")
        for entry in each["unmapped"][:_MOST_LINES]:
            what = f'{each["name"]} {entry["field"]} "{entry["value"]}" in {counted(entry["rows"], "row")}'
            yield line(("! unmapped", WARN), f"  {what}; table {entry['table']}")
        if hidden := sum(max(len(each[part]) - _MOST_LINES, 0) for part in ("gaps", "unmapped")):
            yield line((f"… and {hidden:,} more for {each['name']}: use --json", QUIET))
    if status["reconciliations"]:
        yield ""
        rows = [
            [
                *(each["name"], state(each["verdict"]) if each["verdict"] else ("not run", QUIET)),
                *(number(each["matched"]), number(each["open"], BAD), when(each["as_of"]), next_run(each)),
            ]
            for each in status["reconciliations"]
        ]
        yield table(["RECONCILIATION", "VERDICT", "MATCHED>", "FINDINGS>", "AS OF", "NEXT"], rows)
    if status["deliveries"]:
        yield ""
        rows = [[each["name"], each["last_run"] or "–", next_run(each)] for each in status["deliveries"]]
        yield table(["DELIVERY", "LAST RUN", "NEXT"], rows)
    yield ""
    yield from map(alert_line, status["alerts"])
    engine = status["engine"]
    yield from (line(state("running"), f"  {job['title']}, by {job['actor']}") for job in engine["jobs"])
    scheduler = ("scheduler on", GOOD) if engine["scheduler"] else ("scheduler off (`qsync serve` runs it)", QUIET)
    yield line((f"engine {engine['pid']}, ", QUIET), scheduler)


def alert_line(alert: Answer) -> RenderableType:
    seen = f" (acknowledged by {alert['acknowledged_by']})" if alert["acknowledged_by"] else ""
    return line((f"ALERT {words(alert['kind'])}", BAD), f"  {alert['subject']}: {alert['message']}", (seen, QUIET))


def check_report(status: Answer) -> Iterator[RenderableType]:
    """The first line is the one that Nagios shows."""
    alerts = status["alerts"]
    subjects = ", ".join(dict.fromkeys(alert["subject"] for alert in alerts))
    yield line(
        f"QSYNC WARNING: {counted(len(alerts), 'open alert')} ({subjects})" if alerts else "QSYNC OK: no open alert"
    )
    yield from map(alert_line, alerts)
