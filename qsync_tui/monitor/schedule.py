"""Where each strategy, reconciliation and delivery stands in its schedule."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from qsync_tui.api.kinds import Action, Entry, RunStatus, Status, Verdict
from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.config.model import Config, Subject
from qsync_tui.config.settings import Delivery, Reconciliation
from qsync_tui.connectors.http.session import is_quiet
from qsync_tui.context import Context
from qsync_tui.grammars.cron import next_slot
from qsync_tui.grammars.times import HOUR
from qsync_tui.pull.state import load_state
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message, verbatim
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.monitor_sentences import Schedule


class Standing(Struct, frozen=True):
    kind: Entry
    name: str
    since: int  # the slots up to here have been run
    last_sweep: int
    paused: Message | None = None  # the reason
    tripped: bool = False
    switched_on: bool = False
    counted_from: int = 0  # breakers count the runs after this id
    last_status: RunStatus | None = None
    last_said: Message | None = None
    last_actor: str | None = None


class Timetable:
    def __init__(self, cursor: Cursor, config: Config, now: int) -> None:
        self.config = config
        self.now = now
        stored = {
            Subject(each.kind, each.name): each
            for each in cursor.rows(Standing, "monitor.schedules", latest=now + HOUR)
        }
        self.standings = {subject: stored.get(subject) or Standing(*subject, now, now) for subject in config.subjects}
        self.unenrolled = config.subjects.keys() - stored.keys()
        self.is_ahead = any(max(each.since, each.last_sweep) > now + HOUR for each in self.standings.values())
        self._failing = {
            subject for subject, standing in self.standings.items() if _is_failing(cursor, config, standing)
        }

    def is_off(self, subject: Subject) -> bool:
        standing = self.standings[subject]
        return bool(standing.paused) or (subject.kind is Entry.DELIVERY and not standing.switched_on)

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
            sides = reversed(self.config.reconciliation(entry.reconciliation).sides)
            return list(
                filter(None, [entry.connection, *(self.config.strategy(side.strategy).connection for side in sides)])
            )
        return list(filter(None, [self.config.strategy(subject.name).connection]))

    def is_quiet(self, subject: Subject, when: int) -> bool:
        return any(is_quiet(self.config, connection, when) for connection in self.connections(subject))

    def failed_dependency(self, subject: Subject) -> Subject | None:
        return next(
            (
                other
                for other in self.config.dependencies(subject)
                if other in self._failing or self.failed_dependency(other)
            ),
            None,
        )

    def is_overdue(self, subject: Subject) -> bool:
        due = self.next_run(subject)
        patience = self.config.settings.alerts.overdue
        if due is None or due + patience > self.now or self.failed_dependency(subject):
            return False
        waits_on = [subject, *self.config.dependencies(subject)]
        return not any(self.is_quiet(each, when) for each in waits_on for when in (self.now, self.now - patience))


def _is_failing(cursor: Cursor, config: Config, standing: Standing) -> bool:
    """A failure that a retry has since healed holds nothing back."""
    if standing.last_status is RunStatus.FAILED:
        return any(gap.status is Status.FAILED for gap in load_state(cursor, config, standing.name).coverage.gaps)
    return standing.last_status is RunStatus.ERROR


def timetable(context: Context) -> Timetable:
    """A schedule starts counting when an engine first sees it, and again when the clock has been set back."""
    now = context.clock.now()
    with context.database.read() as cursor:
        table = Timetable(cursor, context.config, now)
    if not (table.unenrolled or table.is_ahead):
        return table
    with context.database.write() as cursor:
        for subject in Timetable(cursor, context.config, now).unenrolled:
            cursor.run("monitor.enrol", **subject._asdict(), now=now)
        cursor.run("monitor.set_back", now=now)
        return Timetable(cursor, context.config, now)


def update_standing(context: Context, subject: Subject, **changes: Any) -> None:
    with context.database.write() as cursor:
        cursor.update("schedules", subject._asdict(), **changes)


def subjects_named(config: Config, names: Sequence[str]) -> list[Subject]:
    known = [subject.name for subject in config.subjects]
    for name in names:
        if name not in known:
            raise UsageError(General.nothing_called(name, suggest(name, known)))
    return [subject for subject in config.subjects if subject.name in names or not names]


def pause(context: Context, names: Sequence[str]) -> list[str]:
    timetable(context)
    subjects = subjects_named(context.config, names)
    with context.database.write() as cursor:
        for subject in subjects:
            cursor.update("schedules", subject._asdict(), paused=Schedule.paused_by(context.actor))
            context.audit(cursor, Action.PAUSE, verbatim(subject.name))
    return [subject.name for subject in subjects]


def resume(context: Context, names: Sequence[str]) -> list[str]:
    """Naming a delivery also switches it on; resuming everything never does."""
    timetable(context)
    subjects = subjects_named(context.config, names)
    with context.database.write() as cursor:
        for subject in subjects:
            cursor.update("schedules", subject._asdict(), paused=None, tripped=False, counted_from=cursor.next_id())
            if subject.kind is Entry.DELIVERY and names:
                _require_full_reconciliation(cursor, context.config.delivery(subject.name).reconciliation)
                cursor.update("schedules", subject._asdict(), switched_on=True)
            context.audit(cursor, Action.RESUME, verbatim(subject.name))
    table = timetable(context)
    return [subject.name for subject in subjects if not table.is_off(subject)]


def _require_full_reconciliation(cursor: Cursor, name: str) -> None:
    if cursor.column(Verdict, "monitor.full_check_seen", name=name) in ([], [Verdict.INCONCLUSIVE]):
        raise UsageError(Schedule.needs_full_check(name))
