"""Where each strategy, reconciliation and delivery stands in its schedule."""

from dataclasses import dataclass
from typing import Any

from qsync_tui.config.model import Config, Subject
from qsync_tui.config.settings import Delivery, Reconciliation
from qsync_tui.connectors.session import is_quiet
from qsync_tui.cron import next_slot
from qsync_tui.errors import UsageError, suggest
from qsync_tui.pull.context import Context
from qsync_tui.pull.state import load_state
from qsync_tui.store.database import Cursor
from qsync_tui.store.runs import audit


@dataclass(frozen=True)
class Standing:
    since: int  # the slots up to here have been run
    last_sweep: int
    paused: str | None = None  # why
    tripped: bool = False
    switched_on: bool = False
    counted_from: int = 0  # breakers count the runs after this id
    last_status: str | None = None
    last_message: str | None = None
    last_actor: str | None = None


class Timetable:
    def __init__(self, cursor: Cursor, config: Config, now: int) -> None:
        self.config, self.now = config, now
        self.standings = dict.fromkeys(config.subjects, Standing(now, now))
        self.unenrolled = set(config.subjects)
        for row in cursor.rows("monitor/schedules"):
            if (subject := Subject(row.pop("kind"), row.pop("name"))) in self.standings:
                del row["last_slot"]
                self.standings[subject] = Standing(**row)
                self.unenrolled.remove(subject)
        self._failing = {
            subject
            for subject, standing in self.standings.items()
            if standing.last_status == "error"
            or (standing.last_status == "failed" and _has_failed_window(cursor, config, subject))
        }

    def is_off(self, subject: Subject) -> bool:
        standing = self.standings[subject]
        return bool(standing.paused) or (subject.kind == "delivery" and not standing.switched_on)

    def next_run(self, subject: Subject) -> int | None:
        """In the past when a run is due. However many slots were missed, they make one run."""
        crontab = self.config.subjects[subject].crontab
        if crontab is None or self.is_off(subject):
            return None
        return next_slot(crontab, self.standings[subject].since, self.config.zone)

    def connections(self, subject: Subject) -> list[str]:
        entry = self.config.subjects[subject]
        if isinstance(entry, Reconciliation):
            return []
        if isinstance(entry, Delivery):
            target = self.config.strategy(self.config.reconciliation(entry.reconciliation).target.strategy)
            return list(filter(None, [entry.connection, target.connection]))
        return list(filter(None, [self.config.strategy(subject.name).connection]))

    def is_quiet(self, subject: Subject, when: int) -> bool:
        return any(is_quiet(self.config, connection, when) for connection in self.connections(subject))

    def failed_dependency(self, subject: Subject) -> Subject | None:
        for other in self.config.dependencies(subject):
            if other in self._failing or self.failed_dependency(other):
                return other
        return None

    def is_overdue(self, subject: Subject) -> bool:
        due, patience = self.next_run(subject), self.config.settings.alerts.overdue
        if due is None or due + patience > self.now or self.failed_dependency(subject):
            return False
        waits_on = [subject, *self.config.dependencies(subject)]
        return not any(self.is_quiet(each, when) for each in waits_on for when in (self.now, self.now - patience))


def _has_failed_window(cursor: Cursor, config: Config, subject: Subject) -> bool:
    """A failure that a retry has since healed holds nothing back."""
    return any(gap.status == "failed" for gap in load_state(cursor, config, subject.name).coverage.gaps)


def timetable(context: Context) -> Timetable:
    """A schedule starts counting when an engine first sees it."""
    now = context.clock.now()
    with context.database.read() as cursor:
        table = Timetable(cursor, context.config, now)
    if table.unenrolled:
        with context.database.write() as cursor:
            for subject in Timetable(cursor, context.config, now).unenrolled:
                line = {"last_slot": now, "last_sweep": now, "tripped": False, "switched_on": False, "counted_from": 0}
                cursor.insert("schedules", subject._asdict() | line)
        return timetable(context)
    return table


def update_standing(context: Context, subject: Subject, **changes: Any) -> None:
    with context.database.write() as cursor:
        cursor.update("schedules", subject._asdict(), changes)


def subjects_named(config: Config, names: list[str]) -> list[Subject]:
    known = [subject.name for subject in config.subjects]
    for name in names:
        if name not in known:
            raise UsageError(f"Nothing is called {name}. {suggest(name, known)}")
    return [subject for subject in config.subjects if subject.name in names or not names]


def pause(context: Context, names: list[str]) -> list[str]:
    timetable(context)
    subjects = subjects_named(context.config, names)
    with context.database.write() as cursor:
        for subject in subjects:
            cursor.update("schedules", subject._asdict(), {"paused": f"paused by {context.actor}"})
            audit(cursor, context.clock.now(), context.actor, "pause", subject.name)
    return [subject.name for subject in subjects]


def resume(context: Context, names: list[str]) -> list[str]:
    """Naming a delivery also switches it on; resuming everything never does."""
    timetable(context)
    subjects = subjects_named(context.config, names)
    with context.database.write() as cursor:
        for subject in subjects:
            changes: dict[str, Any] = {"paused": None, "tripped": False, "counted_from": cursor.next_id()}
            if subject.kind == "delivery" and names:
                _require_full_reconciliation(cursor, context.config.delivery(subject.name).reconciliation)
                changes["switched_on"] = True
            cursor.update("schedules", subject._asdict(), changes)
            audit(cursor, context.clock.now(), context.actor, "resume", subject.name)
    return [subject.name for subject in subjects]


def _require_full_reconciliation(cursor: Cursor, name: str) -> None:
    if cursor.value("monitor/full_check_seen", name=name) in (None, "inconclusive"):
        raise UsageError(
            f"A delivery needs a full, conclusive reconciliation first. Run: qsync reconcile {name} --pull"
        )
