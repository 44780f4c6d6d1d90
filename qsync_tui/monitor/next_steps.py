"""What to do next. First what stops the figures being true, then whatever clears the most money."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from msgspec import Struct

from qsync_tui.api import screen_calls as api
from qsync_tui.api.engine_calls import Alert
from qsync_tui.api.kinds import AlertKind, Cause, DoubtKind, Kind, Status
from qsync_tui.api.reconciliation_calls import Money, Summary
from qsync_tui.basics.digests import digest
from qsync_tui.journal.approvals import waiting
from qsync_tui.monitor.health import Health
from qsync_tui.pull.coverage import Stretch
from qsync_tui.reconcile.verdict import added_up
from qsync_tui.store.cursor import Cursor

_MOST_PER_STRATEGY = 10
_URGENT = (
    AlertKind.CONFIG,
    AlertKind.BREAKER,
    AlertKind.ERROR,
    AlertKind.OVERDUE,
    AlertKind.DELIVERY,
    AlertKind.SIGN_OFF,
)
_ALERTS_WITH_STEPS = (AlertKind.GAP, AlertKind.FAILED, AlertKind.EXPIRED, AlertKind.UNMAPPED, AlertKind.VERDICT)


class OpenFindings(Struct, frozen=True):
    """The open findings of one kind, cause and currency. Each gap and each unmapped value has its own."""

    kind: Kind
    cause: Cause
    gap_in: str | None  # a strategy
    gap_start: int | None
    value: str | None  # the one that has no mapping
    mapping: str | None
    currency: str | None
    findings: int
    amount: str | None
    size: float  # as if all had one sign, so that errors that cancel out still rank


@dataclass(frozen=True)
class _Ranked:
    step: api.NextStep
    clears: Sequence[OpenFindings]

    @property
    def rank(self) -> tuple[float, bool, int]:
        """Currencies aren't added together, so a step ranks by its largest.

        At a tie, a gap or a mapping comes before a group of findings.
        """
        sizes = dict.fromkeys((each.currency for each in self.clears), 0.0)
        for each in self.clears:
            sizes[each.currency] += each.size
        return -max(sizes.values(), default=0), isinstance(self.step, api.FindingsStep), -self.step.clears.findings


def open_findings(cursor: Cursor, run: int) -> list[OpenFindings]:
    return cursor.rows(OpenFindings, "panels.open_findings", check=run)


def share_of(lines: Iterable[OpenFindings]) -> api.Share:
    lines = sorted(lines, key=lambda each: each.currency or "")
    money = added_up(Money(each.currency, each.amount) for each in lines if each.amount is not None)
    return api.Share(sum(each.findings for each in lines), money)


def gaps_to_show(health: Health, name: str, reading: Collection[str]) -> list[Stretch]:
    """While a pull runs, its windows finish out of order. The holes between them are no gaps."""
    gaps = health.strategies[name].coverage.open_gaps
    return [gap for gap in gaps if gap.status is not Status.UNREAD or name not in reading]


def next_steps(
    cursor: Cursor, health: Health, summaries: Mapping[str, Summary], alerts: Sequence[Alert], reading: Collection[str]
) -> list[api.NextStep]:
    steps: list[api.NextStep] = [*_alerts(alerts, urgent=True)]
    steps += (api.ApprovalStep(each.described(health.config), id=f"approve {each.id}") for each in waiting(cursor))
    steps += _never_pulled(health, reading)
    for summary in summaries.values():
        steps += _doubts(summary)
    steps += _by_money(cursor, health, summaries, reading)
    steps += _alerts(alerts, urgent=False)
    if not health.config.settings.reconciliations:
        steps.append(api.SetUpStep(id="set up"))
    return steps


def _alerts(alerts: Sequence[Alert], *, urgent: bool) -> Iterator[api.AlertStep]:
    for alert in alerts:
        if (alert.kind in _URGENT) == urgent and alert.kind not in _ALERTS_WITH_STEPS and not alert.acknowledged_by:
            yield api.AlertStep(alert, id=f"alert {alert.id}")


def _never_pulled(health: Health, reading: Collection[str]) -> Iterator[api.PullStep]:
    for name, state in health.strategies.items():
        if not state.coverage.stretches and name not in reading:
            yield api.PullStep(name, id=f"pull {name}")


def _by_money(
    cursor: Cursor, health: Health, summaries: Mapping[str, Summary], reading: Collection[str]
) -> list[api.NextStep]:
    found = {name: open_findings(cursor, summary.id) for name, summary in summaries.items() if summary.open}
    lines = [line for each in found.values() for line in each]
    causes = [*_gaps(health, lines, reading), *_unmapped(health, lines)]
    explained = {line for each in causes for line in each.clears}
    groups = chain.from_iterable(_groups(summaries[name], found[name], explained) for name in found)
    return [each.step for each in sorted([*causes, *groups], key=lambda each: each.rank)]


def _gaps(health: Health, lines: Sequence[OpenFindings], reading: Collection[str]) -> Iterator[_Ranked]:
    for name in health.strategies:
        hidden = [line for line in lines if line.gap_in == name]
        found = []
        for gap in gaps_to_show(health, name, reading):
            clears = [line for line in hidden if gap.start <= (line.gap_start or 0) < gap.end]
            at = api.GapAt(name, gap.start, gap.end, gap.status, gap.reason)
            found.append(_Ranked(api.RerunStep(at, id=f"gap {name} {gap.start}", clears=share_of(clears)), clears))
        yield from sorted(found, key=lambda each: each.rank)[:_MOST_PER_STRATEGY]


def by_unmapped_value(lines: Iterable[OpenFindings]) -> dict[tuple[str | None, str | None], list[OpenFindings]]:
    """By table and value: one mapping serves every field that uses the table."""
    found: dict[tuple[str | None, str | None], list[OpenFindings]] = {}
    for line in lines:
        if line.cause is Cause.UNMAPPED and line.mapping:
            found.setdefault((line.mapping, line.value), []).append(line)
    return found


def _unmapped(health: Health, lines: Sequence[OpenFindings]) -> Iterator[_Ranked]:
    explained = by_unmapped_value(lines)
    listed = set()
    for name, state in health.strategies.items():
        found = []
        for entry in state.unmapped:
            if (which := (entry.table, entry.value)) not in listed:
                listed.add(which)
                clears = explained.get(which, [])
                step = api.MapStep(name, entry, id=f"map {entry.table} {entry.value}", clears=share_of(clears))
                found.append(_Ranked(step, clears))
        yield from sorted(found, key=lambda each: each.rank)[:_MOST_PER_STRATEGY]


def _groups(summary: Summary, lines: Sequence[OpenFindings], explained: Collection[OpenFindings]) -> Iterator[_Ranked]:
    """A group that gaps and unmapped values wholly explain has no step of its own."""
    for group in summary.groups:
        own = [line for line in lines if (line.kind, line.cause) == (group.kind, group.cause)]
        if any(line not in explained for line in own):
            id = f"findings {summary.name} {group.kind} {group.cause}"
            yield _Ranked(api.FindingsStep(summary.name, group, id=id, clears=share_of(own)), own)


def _doubts(summary: Summary) -> Iterator[api.DoubtStep]:
    """A gap, or a strategy that was never pulled, has a step of its own."""
    if any(doubt.kind is DoubtKind.NEVER_PULLED for doubt in summary.doubt_details):
        return  # its other doubts are only results of that
    for doubt in summary.doubt_details:
        if doubt.kind is DoubtKind.OTHER:
            id = f"doubt {summary.name} {digest(doubt.said.packed())}"
            yield api.DoubtStep(summary.name, doubt.said, doubt.code, id=id)
