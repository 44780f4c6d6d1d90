"""Metrics in Prometheus's text format, for its textfile collector."""

from collections import Counter
from collections.abc import Iterator

from qsync_tui.api.kinds import Verdict
from qsync_tui.basics.text_files import replacing
from qsync_tui.monitor.alerts import AlertLine
from qsync_tui.monitor.health import Health

_MEANINGS = {
    "updated_timestamp_seconds": "When this file was written.",
    "records": "Current rows.",
    "cursor_timestamp_seconds": "The end of the unbroken run of complete windows.",
    "gaps": "Open gaps.",
    "duplicate_rate": "Repeated keys within a pass, over rows served.",
    "unmapped_rows": "Rows with a value that has no mapping.",
    "paused": "Whether the schedule is paused.",
    "requests_last_hour": "Requests in the last hour.",
    "errors_last_hour": "Requests with an error in the last hour.",
    "verdict": "1 for the standing verdict, 0 for the others.",
    "open_findings": "Findings that are not accepted.",
    "open_alerts": "Open alerts.",
}
_Samples = Iterator[tuple[str, dict[str, str], float]]  # each one's name, labels and value


def write_metrics(health: Health, alerts: list[AlertLine]) -> None:
    if not (name := health.config.settings.metrics_file):
        return
    samples = list(_samples(health, alerts))
    lines = []
    for metric, meaning in _MEANINGS.items():
        lines += [f"# HELP qsync_{metric} {meaning}", f"# TYPE qsync_{metric} gauge"]
        lines += [f"qsync_{metric}{_labels(labels)} {value}" for each, labels, value in samples if each == metric]
    with replacing(health.config.resolve(name)) as scratch:
        scratch.write_text("\n".join(lines) + "\n", "utf-8")


def _of_strategies(health: Health) -> _Samples:
    for name, state in health.strategies.items():
        labels = {"strategy": name}
        yield "records", labels, state.counts.records
        yield "cursor_timestamp_seconds", labels, (state.coverage.cursor or 0) // 1000
        yield "gaps", labels, len(state.coverage.open_gaps)
        yield "duplicate_rate", labels, state.repeats.rate
        yield "unmapped_rows", labels, sum(entry.rows for entry in state.unmapped)


def _samples(health: Health, alerts: list[AlertLine]) -> _Samples:
    yield "updated_timestamp_seconds", {}, health.now // 1000
    yield from _of_strategies(health)
    for subject, standing in health.timetable.standings.items():
        yield "paused", subject._asdict(), int(bool(standing.paused))
    for row in health.traffic:
        yield "requests_last_hour", {"kind": row.kind, "name": row.name}, row.requests
        yield "errors_last_hour", {"kind": row.kind, "name": row.name}, row.errors
    for name, check in health.checks.items():
        if check:
            yield "open_findings", {"reconciliation": name}, check.summary.open
            for verdict in Verdict:
                yield "verdict", {"reconciliation": name, "verdict": verdict}, int(check.summary.verdict is verdict)
    yield "open_alerts", {"kind": "all"}, len(alerts)
    for kind, number in Counter(alert.kind for alert in alerts).items():
        yield "open_alerts", {"kind": kind}, number


def _labels(labels: dict[str, str]) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    return (
        "{" + ",".join(f'{name}="{value.translate(escapes)}"' for name, value in labels.items()) + "}" if labels else ""
    )
