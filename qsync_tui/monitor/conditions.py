"""What is wrong right now. Pure. One cause makes one condition, however many things it upsets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from qsync_tui.config.model import Subject
from qsync_tui.monitor.health import Health, StrategyHealth
from qsync_tui.pull.coverage import Stretch
from qsync_tui.reconcile.findings import GAP_CAUSES
from qsync_tui.text import counted, words
from qsync_tui.times import show_span, show_time

_LEAST_REQUESTS = 10  # one error in three requests says nothing
_TROUBLES = {
    "refused": "refused by the target",
    "unknown": "sent with no answer",
    "unseen": "acknowledged but not in the target",
    "unfinished": "stopped midway",
}


class Condition(NamedTuple):
    kind: str
    subject: str
    message: str


def conditions(health: Health, running: Collection[Subject], alerts: Sequence[Mapping[str, Any]]) -> list[Condition]:
    """`alerts` are those open so far."""
    # While a pull runs, its windows finish out of order and leave holes. Those open no alert, but one stays open.
    with_gaps = {alert["subject"] for alert in alerts if alert["kind"] == "gap"}
    found = [*_failing(health), *_http_errors(health), *_schedules(health, running), *_verdicts(health)]
    for name, state in health.strategies.items():
        found += _of_strategy(health, name, state, Subject("strategy", name) in running and name not in with_gaps)
    troubles = defaultdict(list)
    for row in health.delivery_troubles:
        troubles[row["delivery"]].append(
            f"{counted(row['keys'], 'row')} {_TROUBLES[row['trouble']]} ({row['example']})"
        )
    return found + [Condition("delivery", name, "; ".join(parts)) for name, parts in troubles.items()]


def _gaps_in_words(health: Health, gaps: list[Stretch]) -> str:
    more = f" (and {len(gaps) - 1} more)" if len(gaps) > 1 else ""
    return f"{show_span(gaps[0].span, health.config.zone)}: {gaps[0].reason}{more}"


def _of_strategy(health: Health, name: str, state: StrategyHealth, running: bool) -> Iterator[Condition]:
    for kind, statuses in (("gap", ("gap",) if running else ("gap", "unread")), ("expired", ("expired",))):
        if gaps := [gap for gap in state.coverage.open_gaps if gap.status in statuses]:
            yield Condition(kind, name, _gaps_in_words(health, gaps))
    for field in dict.fromkeys(entry["field"] for entry in state.unmapped):
        entries = [entry for entry in state.unmapped if entry["field"] == field]
        values = ", ".join(f'"{entry["value"]}"' for entry in entries[:5]) + (", …" if len(entries) > 5 else "")
        rows = counted(sum(entry["rows"] for entry in entries), "row")
        yield Condition("unmapped", f"{name}.{field}", f"no mapping for {values} ({rows})")
    if state.lacking:
        parts = (f"{counted(rows, 'row')} without {field}" for field, rows in state.lacking.items())
        yield Condition("missing_fields", name, ", ".join(parts))
    if state.rate_lately > health.config.settings.alerts.duplicate_rate:
        yield Condition("duplicate_rate", name, f"{state.rate_lately:.1%} of the rows served in the last day repeated")


def _failing(health: Health) -> Iterator[Condition]:
    failed: dict[str, dict[str, list[Stretch]]] = defaultdict(dict)
    for name, state in health.strategies.items():
        if gaps := [gap for gap in state.coverage.open_gaps if gap.status == "failed"]:
            failed[health.config.strategy(name).connection or name][name] = gaps
    for connection, strategies in failed.items():
        message = "; ".join(f"{name} {_gaps_in_words(health, gaps)}" for name, gaps in strategies.items())
        yield Condition("failed", connection, message)


def _http_errors(health: Health) -> Iterator[Condition]:
    requests, errors = Counter[str](), Counter[str]()
    for row in health.traffic:
        if (subject := Subject(row["kind"], row["name"])) in health.config.subjects:
            for connection in health.timetable.connections(subject)[:1]:
                # Writes are judged apart: many clean reads would drown them.
                label = f"{connection} writes" if subject.kind == "delivery" else connection
                requests[label] += row["requests"]
                errors[label] += row["errors"]
    for label, count in requests.items():
        if count >= _LEAST_REQUESTS and errors[label] > count * health.config.settings.alerts.http_errors:
            yield Condition("http_errors", label, f"{errors[label]} of {count} requests in the last hour had an error")


def _schedules(health: Health, running: Collection[Subject]) -> Iterator[Condition]:
    table, late = health.timetable, {}
    for subject, standing in table.standings.items():
        if standing.tripped:
            yield Condition("breaker", subject.name, f"paused, as {standing.paused}. Run: qsync resume {subject.name}")
        elif standing.last_status == "error" and standing.last_actor == "scheduler":
            yield Condition("error", subject.name, standing.last_message or "the run broke down; see the engine's log")
        busy = any(each in running for each in (subject, *health.config.dependencies(subject)))
        if not busy and table.is_overdue(subject):
            late[subject.name] = table.next_run(subject) or 0
    if late:
        due = show_time(min(late.values()), health.config.zone, "%m-%d %H:%M")
        yield Condition("overdue", "schedule", f"{', '.join(late)} should have run from {due}. Is `qsync serve` up?")


def _verdicts(health: Health) -> Iterator[Condition]:
    for name, full in health.full_checks.items():
        last = health.last_checks[name]
        # A later pass over a part of the time doesn't clear a failure over all of it.
        for check in filter(None, [full, last if last and (not full or last["id"] > full["id"]) else None]):
            # Gaps and unmapped values have alerts of their own.
            groups = [g for g in check["groups"] if g["findings"] > g["accepted"]]
            if any(group["cause"] not in (*GAP_CAUSES, "unmapped", "delivery_failed") for group in groups):
                kinds = Counter[str]()
                for group in groups:
                    kinds[group["kind"]] += group["findings"] - group["accepted"]
                yield Condition("verdict", name, "fails: " + ", ".join(f"{n:,} {words(k)}" for k, n in kinds.items()))
                break
