"""The state of every strategy, reconciliation and delivery: what `status`, the alerts and the screens rest on."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from qsync_tui.api import engine_calls as api
from qsync_tui.api.kinds import Entry, Event
from qsync_tui.config.model import Config, Subject
from qsync_tui.context import Context
from qsync_tui.grammars.times import DAY, HOUR, moment
from qsync_tui.monitor.schedule import Timetable, timetable
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.stage.value_counts import lacking_fields, unmapped_values
from qsync_tui.pull.state import load_state, own_coverage, staging_of
from qsync_tui.reconcile.stored.judgement import Signed, basis_of
from qsync_tui.reconcile.stored.signatures import changed_since_signing
from qsync_tui.reconcile.stored.snapshots import Snapshot, standing
from qsync_tui.reconcile.verdict import added_up
from qsync_tui.store.cursor import Cursor


class Counts(Struct):
    records: int
    deleted: int


class Repeats(Struct):
    """Of the rows served, those whose key came again in the same pass."""

    strategy: str
    served: int = 0
    repeats: int = 0
    served_lately: int = 0
    repeats_lately: int = 0

    @property
    def rate(self) -> float:
        return self.repeats / (self.served or 1)


class Traffic(Struct):
    kind: Entry
    name: str
    requests: int
    errors: int


class Trouble(Struct):
    delivery: str
    event: Event
    midway: bool
    keys: int
    example: str


@dataclass(frozen=True)
class StrategyHealth:
    coverage: Coverage
    counts: Counts
    repeats: Repeats
    unmapped: list[api.Unmapped]
    lacking: dict[str, int]
    restaging: bool  # its rows were staged under other settings, so their values aren't known yet


@dataclass(frozen=True)
class Health:
    config: Config
    now: int
    timetable: Timetable
    strategies: dict[str, StrategyHealth]
    checks: dict[str, Snapshot | None]  # the standing ones
    outdated: set[str]  # the reconciliations whose rows or settings have changed since their run
    traffic: list[Traffic]
    troubles: list[Trouble]
    changed_since_signing: list[Signed]


def health_of(context: Context, running: Collection[Subject] = ()) -> Health:
    config = context.config
    now = context.clock.now()
    table = timetable(context)
    signed = changed_since_signing(context)
    sending = any(subject.kind is Entry.DELIVERY for subject in running)
    with context.database.read() as cursor:
        repeats = {row.strategy: row for row in cursor.rows(Repeats, "monitor.repeats", since=now - DAY)}
        strategies = {
            name: _strategy(cursor, config, name, repeats.get(name) or Repeats(name))
            for name in config.settings.strategies
        }
        checks = {name: standing(cursor, name) for name in config.settings.reconciliations}
        outdated = {name for name, check in checks.items() if check and check.basis != basis_of(cursor, context, name)}
        troubles = list(_troubles(cursor, config, strategies, checks, sending))
        traffic = cursor.rows(Traffic, "monitor.traffic", since=now - HOUR, until=now + HOUR)
    return Health(config, now, table, strategies, checks, outdated, traffic, troubles, signed)


def _troubles(
    cursor: Cursor,
    config: Config,
    strategies: dict[str, StrategyHealth],
    checks: dict[str, Snapshot | None],
    busy: bool,
) -> Iterator[Trouble]:
    """The writes that need a person. `busy` says that a delivery is under way."""
    for name, check in checks.items():
        if check and config.deliveries_of(name):
            pair = config.reconciliation(name)
            target = pair.target.strategy
            overdue = min(check.made_at, strategies[target].coverage.frontier) - pair.grace
            yield from cursor.rows(
                Trouble, "journal.troubles", target=target, check=check.id, busy=busy, overdue=overdue
            )


def _strategy(cursor: Cursor, config: Config, name: str, repeats: Repeats) -> StrategyHealth:
    state = load_state(cursor, config, name)
    counts = cursor.one(Counts, "records.counts", strategy=name)
    coverage = own_coverage(cursor, config, name)
    if state.staging != staging_of(config, name) or not counts.records:
        return StrategyHealth(coverage, counts, repeats, [], {}, restaging=bool(counts.records))
    return StrategyHealth(
        coverage,
        counts,
        repeats,
        unmapped_values(cursor, config, name),
        lacking_fields(cursor, config, name),
        restaging=False,
    )


def _scheduled(health: Health, kind: Entry, name: str) -> dict[str, Any]:
    table = health.timetable
    subject = Subject(kind, name)
    next_run = moment(table.next_run(subject), health.config.zone)
    return {
        "name": name,
        "next_run": next_run,
        "paused": table.standings[subject].paused,
        "last_run": table.standings[subject].last_status,
    }


def strategy_status(health: Health, name: str) -> api.StrategyStatus:
    state = health.strategies[name]
    zone = health.config.zone
    cursor = state.coverage.cursor
    return api.StrategyStatus(
        **_scheduled(health, Entry.STRATEGY, name),
        cursor=moment(cursor, zone),
        lag_seconds=cursor and max(health.now - cursor, 0) // 1000,
        records=state.counts.records,
        deleted=state.counts.deleted,
        duplicate_rate=state.repeats.rate,
        gaps=[gap.described(zone) for gap in state.coverage.gaps],
        unmapped=state.unmapped,
        missing_fields=state.lacking,
    )


def reconciliation_status(health: Health, name: str) -> api.ReconciliationStatus:
    scheduled = _scheduled(health, Entry.RECONCILIATION, name)
    check = health.checks[name]
    if not check:
        return api.ReconciliationStatus(**scheduled)
    summary = check.summary
    return api.ReconciliationStatus(
        **scheduled,
        **{part: getattr(summary, part) for part in ("verdict", "as_of", "start", "end", "matched", "pending", "open")},
        outdated=name in health.outdated,
        money=added_up(each for group in summary.groups for each in group.money),
        source_duplicate_rate=summary.source.duplicate_rate,
        target_duplicate_rate=summary.target.duplicate_rate,
    )


def delivery_status(health: Health, name: str) -> api.DeliveryStatus:
    switched_on = health.timetable.standings[Subject(Entry.DELIVERY, name)].switched_on
    return api.DeliveryStatus(
        **_scheduled(health, Entry.DELIVERY, name),
        reconciliation=health.config.delivery(name).reconciliation,
        switched_on=switched_on,
    )
