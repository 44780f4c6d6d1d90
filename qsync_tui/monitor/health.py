"""The state of every strategy, reconciliation and delivery: what `status`, the alerts and the screens rest on."""

from dataclasses import dataclass
from typing import Any

from qsync_tui.config.model import Config, Subject
from qsync_tui.monitor.schedule import Timetable, timetable
from qsync_tui.pull.context import Context
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.state import load_state
from qsync_tui.pull.values import lacking_fields, unmapped_values
from qsync_tui.reconcile.check import basis_of, latest_check
from qsync_tui.store.database import Cursor
from qsync_tui.times import DAY, HOUR, iso


@dataclass(frozen=True)
class StrategyHealth:
    coverage: Coverage
    records: int
    deleted: int
    served: int
    repeats: int
    rate_lately: float
    unmapped: list[dict[str, Any]]
    lacking: dict[str, int]

    @property
    def duplicate_rate(self) -> float:
        return self.repeats / self.served if self.served else 0


@dataclass(frozen=True)
class Health:
    config: Config
    now: int
    timetable: Timetable
    strategies: dict[str, StrategyHealth]
    full_checks: dict[str, dict[str, Any] | None]  # the latest without a range
    last_checks: dict[str, dict[str, Any] | None]  # the latest that someone asked for
    traffic: list[dict[str, Any]]
    delivery_troubles: list[dict[str, Any]]


def health_of(context: Context) -> Health:
    config, now, table = context.config, context.clock.now(), timetable(context)
    with context.database.read() as cursor:
        duplicates = {row["strategy"]: row for row in cursor.rows("monitor/duplicates", since=now - DAY)}
        names = config.settings.strategies
        strategies = {name: _strategy(cursor, config, name, duplicates.get(name, {})) for name in names}
        full = {name: latest_check(cursor, name, ranged=False) for name in config.settings.reconciliations}
        last = {name: latest_check(cursor, name, by_hand=True) for name in config.settings.reconciliations}
        troubles = []
        for name, check in full.items():
            if check:
                check["stale"] = check["basis"] != basis_of(cursor, config, name)
            if check and (deliveries := config.deliveries_of(name)):
                target = config.reconciliation(name).target.strategy
                rows = cursor.rows("outbox/troubled", target=target, check=check["id"])
                troubles += [row for row in rows if row["delivery"] in deliveries]
        traffic = cursor.rows("monitor/traffic", since=now - HOUR)
    return Health(config, now, table, strategies, full, last, traffic, troubles)


def _strategy(cursor: Cursor, config: Config, name: str, duplicates: dict[str, Any]) -> StrategyHealth:
    counts = cursor.row("records/counts", strategy=name) | duplicates
    return StrategyHealth(
        load_state(cursor, config, name).coverage,
        counts.get("records", 0),
        counts.get("deleted", 0),
        counts.get("served", 0),
        counts.get("repeats", 0),
        counts.get("repeats_lately", 0) / (counts.get("served_lately") or 1),
        unmapped_values(cursor, config, name),
        lacking_fields(cursor, config, name),
    )


def status_of(health: Health) -> dict[str, Any]:
    zone = health.config.zone

    def schedule(subject: Subject) -> dict[str, Any]:
        standing = health.timetable.standings[subject]
        upcoming = iso(health.timetable.next_run(subject), zone)
        return {"name": subject.name, "next_run": upcoming, "paused": standing.paused, "last_run": standing.last_status}

    strategies = [
        schedule(Subject("strategy", name))
        | {
            "cursor": iso(state.coverage.cursor, zone),
            "lag_seconds": state.coverage.cursor and max(health.now - state.coverage.cursor, 0) // 1000,
            "records": state.records,
            "deleted": state.deleted,
            "duplicate_rate": state.duplicate_rate,
            "gaps": [
                {"from": iso(gap.start, zone), "to": iso(gap.end, zone), "status": gap.status, "reason": gap.reason}
                for gap in state.coverage.gaps
            ],
            "unmapped": [entry | {"first_seen": iso(entry["first_seen"], zone)} for entry in state.unmapped],
            "missing_fields": state.lacking,
        }
        for name, state in health.strategies.items()
    ]
    reconciliations = []
    for name, full in health.full_checks.items():
        check = max(filter(None, [full, health.last_checks[name]]), key=lambda each: each["id"], default={})
        shown = {part: check.get(part) for part in ("verdict", "as_of", "from", "to", "matched", "pending", "open")}
        rates = {f"{side}_duplicate_rate": check[side]["duplicate_rate"] for side in ("source", "target") if check}
        reconciliations.append(schedule(Subject("reconciliation", name)) | shown | rates)
    deliveries = [
        schedule(subject) | {"switched_on": standing.switched_on}
        for subject, standing in health.timetable.standings.items()
        if subject.kind == "delivery"
    ]
    return {"strategies": strategies, "reconciliations": reconciliations, "deliveries": deliveries}
