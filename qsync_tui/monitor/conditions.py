"""What is wrong right now, from the health alone. One cause makes one condition, however many things it upsets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from qsync_tui.api.kinds import GAP_CAUSES, AlertKind, Cause, Entry, Event, Kind, RunStatus, Status
from qsync_tui.config.model import Subject
from qsync_tui.context import SCHEDULER
from qsync_tui.grammars.times import show_span, show_time
from qsync_tui.monitor.health import Health, StrategyHealth, Trouble
from qsync_tui.pull.coverage import Stretch
from qsync_tui.wording.messages import Message, Plain, joined
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.monitor_sentences import Wrong
from qsync_tui.wording.sentences.pull_sentences import Note

_LEAST_REQUESTS = 10  # with fewer, a rate of errors means little
_MOST_NAMED = 10
_WITH_OWN_ALERTS = (*GAP_CAUSES, Cause.UNMAPPED, Cause.DELIVERY_FAILED)


class Condition(NamedTuple):
    kind: AlertKind
    subject: str
    said: Message


def conditions(health: Health, running: Collection[Subject], alerts: Sequence[Condition]) -> list[Condition]:
    """`alerts` are those open so far."""
    # While a pull runs, its windows finish out of order and leave holes. Those open no alert, but one stays open.
    with_gaps = {alert.subject for alert in alerts if alert.kind is AlertKind.GAP}
    found = [
        *_failing(health),
        *_http_errors(health),
        *_stopped(health),
        *_overdue(health, running),
        *_verdicts(health),
        *_sign_offs(health),
    ]
    for name, state in health.strategies.items():
        is_filling = Subject(Entry.STRATEGY, name) in running and name not in with_gaps
        found += _of_gaps(health, name, state, is_filling)
        found += _of_rows(health, name, state)
        if state.restaging:
            found += _about_values(name, alerts)
    return [*found, *_deliveries(health)]


def _about_values(name: str, alerts: Sequence[Condition]) -> Iterator[Condition]:
    """These stay open while a strategy is restaged, since its values can't be counted then."""
    for alert in alerts:
        if alert.kind in (AlertKind.UNMAPPED, AlertKind.MISSING_FIELDS) and f"{alert.subject}.".startswith(f"{name}."):
            yield alert


def _deliveries(health: Health) -> Iterator[Condition]:
    troubles = defaultdict(list)
    for trouble in health.troubles:
        troubles[trouble.delivery].append(_trouble(trouble))
    for name, parts in troubles.items():
        yield Condition(AlertKind.DELIVERY, name, joined(parts, Plain.semicolon))


def _trouble(trouble: Trouble) -> Message:
    if trouble.midway:
        return Wrong.stopped_midway(trouble.keys, trouble.example)
    said = {Event.REFUSED: Wrong.refused, Event.UNKNOWN: Wrong.unanswered, Event.INTENT: Wrong.unanswered}
    return said.get(trouble.event, Wrong.never_listed)(trouble.keys, trouble.example)


def _some(first: Sequence[str], count: int) -> Message:
    return General.and_more(joined(first), count - len(first)) if count > len(first) else joined(first)


def _gaps(health: Health, gaps: list[Stretch]) -> Message:
    first = General.labelled(show_span(gaps[0].span, health.config.zone), gaps[0].reason)
    return General.and_more(first, len(gaps) - 1) if gaps[1:] else first


def _of_gaps(health: Health, name: str, state: StrategyHealth, is_filling: bool) -> Iterator[Condition]:
    retried = [Status.GAP] if is_filling else [Status.GAP, Status.UNREAD]
    for kind, statuses in ((AlertKind.GAP, retried), (AlertKind.EXPIRED, [Status.EXPIRED])):
        if gaps := [gap for gap in state.coverage.open_gaps if gap.status in statuses]:
            yield Condition(kind, name, _gaps(health, gaps))


def _of_rows(health: Health, name: str, state: StrategyHealth) -> Iterator[Condition]:
    yield from _unmapped(name, state)
    if state.lacking:
        said = joined(Note.without(rows, field) for field, rows in state.lacking.items())
        yield Condition(AlertKind.MISSING_FIELDS, name, said)
    rate = state.repeats.repeats_lately / (state.repeats.served_lately or 1)
    if rate > health.config.settings.alerts.duplicate_rate:
        yield Condition(AlertKind.DUPLICATE_RATE, name, Wrong.repeats(f"{rate:.1%}"))


def _unmapped(name: str, state: StrategyHealth) -> Iterator[Condition]:
    for field in dict.fromkeys(entry.field for entry in state.unmapped):
        entries = [entry for entry in state.unmapped if entry.field == field]
        values = _some([f'"{entry.value}"' for entry in entries[:5]], len(entries))
        rows = sum(entry.rows for entry in entries)
        yield Condition(AlertKind.UNMAPPED, f"{name}.{field}", Wrong.unmapped(values, rows))


def _failing(health: Health) -> Iterator[Condition]:
    failed: dict[str, list[Message]] = defaultdict(list)
    for name, state in health.strategies.items():
        if gaps := [gap for gap in state.coverage.open_gaps if gap.status is Status.FAILED]:
            failed[health.config.strategy(name).connection or name].append(joined([name, _gaps(health, gaps)], " "))
    return (
        Condition(AlertKind.FAILED, connection, joined(parts, Plain.semicolon)) for connection, parts in failed.items()
    )


def _http_errors(health: Health) -> Iterator[Condition]:
    requests = Counter[str]()
    errors = Counter[str]()
    for row in (each for each in health.traffic if Subject(each.kind, each.name) in health.config.subjects):
        for connection in health.timetable.connections(Subject(row.kind, row.name))[:1]:
            # Writes have their own rate of errors, because many good reads would hide a few failing writes.
            label = f"{connection} writes" if row.kind is Entry.DELIVERY else connection
            requests[label] += row.requests
            errors[label] += row.errors
    for label, count in requests.items():
        if count >= _LEAST_REQUESTS and errors[label] > count * health.config.settings.alerts.http_errors:
            yield Condition(AlertKind.HTTP_ERRORS, label, Wrong.errors(errors[label], count))


def _stopped(health: Health) -> Iterator[Condition]:
    for subject, standing in health.timetable.standings.items():
        if standing.tripped:
            yield Condition(AlertKind.BREAKER, subject.name, Wrong.tripped(standing.paused, subject.name))
        elif standing.last_status is RunStatus.ERROR and standing.last_actor == SCHEDULER:
            yield Condition(AlertKind.ERROR, subject.name, standing.last_said or Wrong.broke_down())


def _overdue(health: Health, running: Collection[Subject]) -> Iterator[Condition]:
    table = health.timetable
    late = {}
    for subject in table.standings:
        is_under_way = any(each in running for each in (subject, *health.config.dependencies(subject)))
        if table.is_overdue(subject) and not is_under_way:
            late[subject.name] = table.next_run(subject) or 0
    if late:
        since = show_time(min(late.values()), health.config.zone, "%m-%d %H:%M")
        yield Condition(AlertKind.OVERDUE, "schedule", Wrong.overdue(joined(late), since))


def _verdicts(health: Health) -> Iterator[Condition]:
    for name, check in health.checks.items():
        groups = [group for group in (check.summary.groups if check else ()) if group.findings > group.accepted]
        if any(group.cause not in _WITH_OWN_ALERTS for group in groups):
            kinds = Counter[Kind]()
            for group in groups:
                kinds[group.kind] += group.findings - group.accepted
            yield Condition(
                AlertKind.VERDICT,
                name,
                Wrong.fails(joined(Wrong.so_many(count, kind) for kind, count in kinds.items())),
            )


def _sign_offs(health: Health) -> Iterator[Condition]:
    for signed in health.changed_since_signing:
        span = show_span(signed.span, health.config.zone, "%Y-%m-%d")
        said = Wrong.signed_rows_changed(signed.changed, _some(signed.changed_keys[:_MOST_NAMED], signed.changed))
        yield Condition(AlertKind.SIGN_OFF, f"{signed.reconciliation} {span}", said)
