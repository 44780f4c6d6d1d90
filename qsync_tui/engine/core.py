"""The engine without its socket: the database, the current config, the jobs, and the schedule's heartbeat."""

import asyncio
import logging
import os
import shutil
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from qsync_tui.api.kinds import AlertKind, Entry
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.errors import QsyncError, UsageError
from qsync_tui.basics.secrets import Masker, Secrets
from qsync_tui.config.model import Config, Subject
from qsync_tui.connectors.http.pool import Pool
from qsync_tui.connectors.registry import read_config
from qsync_tui.context import SCHEDULER, Context, Turns
from qsync_tui.engine.jobs import Job, Jobs, as_error
from qsync_tui.engine.opening import Opened, open_site, stamp_of
from qsync_tui.engine.place import Place
from qsync_tui.grammars.times import DAY, SECOND
from qsync_tui.journal import copy as journal
from qsync_tui.journal.decisions import file_by_systems
from qsync_tui.monitor import schedule
from qsync_tui.monitor.alerts import AlertLine, alerts_of, update_alerts
from qsync_tui.monitor.conditions import Condition, conditions
from qsync_tui.monitor.health import Health, health_of
from qsync_tui.monitor.metrics import write_metrics
from qsync_tui.monitor.notices import undelivered
from qsync_tui.monitor.scheduler import due_now, run_due
from qsync_tui.monitor.upkeep import apply_retention
from qsync_tui.pull.stage.restage import make_room
from qsync_tui.reconcile.stored.judgement import strategies_of
from qsync_tui.reconcile.stored.old_formats import move_proof
from qsync_tui.reconcile.stored.reconciliation_run import refresh
from qsync_tui.reconcile.stored.renames import follow_renames
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.engine_sentences import Running

SCREEN = "screen"  # the actor of the runs that keep a screen current
if TYPE_CHECKING:
    from httpx import AsyncBaseTransport

_log = logging.getLogger(__name__)
_AFTER_A_FAILURE = 10 * SECOND  # before a scheduled job whose slot couldn't be recorded is started again
_BETWEEN_LOOKS = 0.05  # seconds; short, to catch the pause between two scheduled pulls


class Engine:
    def __init__(
        self,
        place: Place,
        *,
        serving: bool = False,
        clock: Clock | None = None,
        transport: "AsyncBaseTransport | None" = None,
        mask: Masker | None = None,
        opened: Opened | None = None,
    ) -> None:
        self.place = place
        self.serving = serving
        self.clock = clock or Clock()
        self.mask = mask or Masker()
        self.config, self._stamp, self.scratch, self.database = opened or open_site(place)
        self.config_error: Message | None = None
        self.pool = Pool(self.clock, place.folder, transport)
        self.jobs = Jobs()
        self.turns = Turns()
        self._review_lock = threading.Lock()
        self._reload_lock = threading.Lock()
        self._not_before: dict[object, int] = {}
        self.refresh_errors: dict[str, Message] = {}  # why a reconciliation's findings couldn't be made again
        self._take_up(self.config)
        with suppress(QsyncError):  # a delivery that needs the journal reports the error
            journal.sync(self._context(self.config))
        self._take_up_pauses()

    def _take_up(self, config: Config) -> None:
        make_room(self._context(config))
        move_proof(self._context(config))
        follow_renames(self._context(config))
        file_by_systems(self._context(config))
        self.config = config
        self.config_error = None

    def _take_up_pauses(self) -> None:
        known = {subject.name for subject in self.config.subjects}
        for actor, *names in (
            (line.split("\t") for line in self.place.pauses.read_text("utf-8").splitlines())
            if self.place.pauses.exists()
            else ()
        ):
            if not names or known.intersection(names):
                schedule.pause(replace(self._context(self.config), actor=actor), list(known.intersection(names)))
        self.place.pauses.unlink(missing_ok=True)

    def reload(self) -> None:
        """Takes up a changed config or mapping file. A broken one is noted, and the last good one stays."""
        with self._reload_lock:
            if (stamp := stamp_of(self.config)) == self._stamp and not self.config_error:
                return
            try:
                config = read_config(self.place.config)
            except UsageError as error:
                self.config_error = error.said
                return
            if config.resolve(config.settings.database) == self.database.path and self.database.in_place:
                self._take_up(config)
            self.config = config
            self.config_error = None
            self._stamp = stamp if stamp_of(config) == stamp else None

    @property
    def names_another_database(self) -> bool:
        return self.config.resolve(self.config.settings.database) != self.database.path

    def _context(self, config: Config) -> Context:
        return Context(config, self.database, self.pool, self.clock, self.turns, self.scratch, Secrets({}, self.mask))

    def context(self, actor: str | None = None, variables: Mapping[str, str] | None = None) -> Context:
        """With no actor, it is for scheduled work.

        Only `serve` uses its own environment's variables, since an engine that started by itself has those of some
        earlier command.
        """
        values = {**self.place.file_variables(), **(os.environ if self.serving else {}), **(variables or {})}
        return replace(
            self._context(self.config),
            secrets=Secrets(values, self.mask),
            actor=actor or SCHEDULER,
            scheduled=actor is None,
        )

    def review(self, context: Context) -> tuple[Health, list[AlertLine]]:
        """Brings alerts and metrics up to date, and returns the health and the open alerts."""
        with self._review_lock:  # an older look must not reopen what a newer one cleared
            busy = self.jobs.busy_subjects()
            health = health_of(context, busy)
            with context.database.read() as cursor:
                alerts = alerts_of(cursor)
            found = conditions(health, busy | self.jobs.busy_subjects(), [alert.condition for alert in alerts])
            found += (
                [Condition(AlertKind.CONFIG, self.place.config.name, self.config_error)] if self.config_error else []
            )
            alerts = update_alerts(context, alerts, [*found, *undelivered(context)])
            try:
                write_metrics(health, alerts)
            except UsageError as error:
                _log.warning("%s", error)
        return health, alerts

    def _may_start(self, what: object) -> bool:
        return not 0 < self._not_before.get(what, 0) - self.clock.monotonic() <= DAY

    def refresh_soon(self, name: str) -> None:
        """Makes stale findings again for the screens: one job at a time, and resting in proportion to its cost.

        It waits for a moment when neither side is being read, because half a pull makes findings that aren't true.
        """
        if not self._may_start(name):
            return
        context = self.context(SCREEN)

        async def work() -> None:
            while True:
                async with self.turns.locks["refresh"]:
                    if not self.sides_being_read(name):
                        return await self._refresh(self.context(SCREEN), name)
                await asyncio.sleep(_BETWEEN_LOOKS)

        self._not_before[name] = self.clock.monotonic() + DAY
        self.jobs.start(
            context,
            Running.job(Entry.RECONCILIATION, name),
            [Subject(Entry.RECONCILIATION, name)],
            work(),
            background=True,
        )

    async def _refresh(self, context: Context, name: str) -> None:
        began = self.clock.monotonic()
        rest = _AFTER_A_FAILURE
        try:
            await refresh(context, name)
            rest = max(SECOND // 2, 2 * (self.clock.monotonic() - began))
            self.refresh_errors.pop(name, None)
        except Exception as error:
            known = as_error(error, name)
            self.refresh_errors[name] = known.said.changed(self.mask)
            raise known from None
        finally:
            self._not_before[name] = self.clock.monotonic() + rest

    def sides_being_read(self, name: str) -> list[str]:
        config = self.config
        busy = self.jobs.busy_subjects()
        strategies = strategies_of(config, name) if name in config.settings.reconciliations else []
        return [each for each in strategies if Subject(Entry.STRATEGY, each) in busy]

    async def start_due(self) -> list[Job]:
        jobs = []
        for due in await asyncio.to_thread(due_now, self.context(), self.jobs.busy_subjects()):
            if self._may_start(due.subject):
                context = self.context()
                (kind, name) = due.subject
                title = Running.job(due.order.trigger if kind is Entry.STRATEGY else kind, name)
                jobs.append(self.jobs.start(context, title, [due.subject], run_due(context, due)))
                jobs[-1].task.add_done_callback(lambda task, subject=due.subject: self._rest_if_failed(task, subject))  # type: ignore[misc]
        if self._may_start(apply_retention):
            self._not_before[apply_retention] = self.clock.monotonic() + DAY
            await asyncio.to_thread(apply_retention, self.context())
        return jobs

    def _rest_if_failed(self, task: asyncio.Task[None], subject: Subject) -> None:
        if not task.cancelled() and task.exception():
            self._not_before[subject] = self.clock.monotonic() + _AFTER_A_FAILURE

    async def close(self) -> None:
        await self.jobs.cancel_all()
        await self.pool.close()
        await asyncio.to_thread(self.database.close)
        shutil.rmtree(self.scratch, ignore_errors=True)
