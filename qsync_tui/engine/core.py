"""The engine without its socket: the database, the current config, the jobs, and the schedule's heartbeat."""

import asyncio
import logging
import os
import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

import httpx

from qsync_tui.clock import Clock
from qsync_tui.config.model import Config, Subject
from qsync_tui.connectors.pool import Pool
from qsync_tui.connectors.registry import read_config
from qsync_tui.engine.jobs import Job, Jobs
from qsync_tui.engine.place import Place
from qsync_tui.errors import UsageError
from qsync_tui.monitor.alerts import open_alerts, update_alerts
from qsync_tui.monitor.conditions import Condition, conditions
from qsync_tui.monitor.health import Health, health_of
from qsync_tui.monitor.metrics import write_metrics
from qsync_tui.monitor.scheduler import due_now, run_due
from qsync_tui.monitor.upkeep import apply_retention
from qsync_tui.pull.context import Context, Turns
from qsync_tui.reconcile.check import refresh
from qsync_tui.secrets import Masker, Secrets
from qsync_tui.store.database import Database
from qsync_tui.times import DAY, SECOND

_log = logging.getLogger(__name__)


class Engine:
    def __init__(
        self,
        place: Place,
        *,
        serving: bool = False,
        clock: Clock | None = None,
        transport: httpx.AsyncBaseTransport | None = None,
        mask: Masker | None = None,
    ) -> None:
        self.place, self.serving = place, serving
        self.clock = clock or Clock()
        self.mask = mask or Masker()
        self.config = read_config(place.config)
        self.config_error: str | None = None
        self._stamp: object = self._stamp_of(self.config)
        self.backups = place.folder / "backups"
        self.backups.mkdir(parents=True, exist_ok=True)
        settings = self.config.settings
        self.database = Database.open(self.config.resolve(settings.database), settings.memory, self.backups)
        self.pool = Pool(self.clock, place.folder, transport)
        self.jobs = Jobs()
        self._turns = Turns()
        self._review_lock = threading.Lock()
        self._next_refresh: dict[str, int] = {}
        self._next_retention = 0

    def reload(self) -> None:
        """Takes up a changed config or mapping file. A broken one is noted, and the last good one stays."""
        if (stamp := self._stamp_of(self.config)) == self._stamp and not self.config_error:
            return
        try:
            self.config, self.config_error = read_config(self.place.config), None
            self._stamp = stamp if self._stamp_of(self.config) == stamp else None
        except UsageError as error:
            self.config_error = str(error)

    @property
    def moved(self) -> bool:
        """Whether the config now names another database than the one that is open."""
        return self.config.resolve(self.config.settings.database) != self.database.path

    @staticmethod
    def _stamp_of(config: Config) -> list[tuple[int, ...]]:
        stats = [path.stat() if path.exists() else None for path in config.files]
        return [(stat.st_ino, stat.st_size, stat.st_ctime_ns) if stat else () for stat in stats]

    def context(self, actor: str | None = None, variables: Mapping[str, str] | None = None) -> Context:
        """Without an actor, for scheduled work. A self-started engine's environment was some earlier command's."""
        values = {**self.place.file_variables(), **(os.environ if self.serving else {}), **(variables or {})}
        parts = (self.config, self.database, self.pool, self.clock, self._turns, Secrets(values, self.mask))
        return Context(*parts, actor or "scheduler", scheduled=actor is None)

    def review(self, context: Context) -> tuple[Health, list[dict[str, Any]]]:
        """Brings alerts and metrics up to date, and returns the health and the open alerts."""
        with self._review_lock:  # an older look must not reopen what a newer one cleared
            busy = self.jobs.busy_subjects()
            health, alerts = health_of(context), open_alerts(context)
            found = conditions(health, busy | self.jobs.busy_subjects(), alerts)
            if self.config_error:
                found.append(Condition("config", self.place.config.name, self.config_error.partition("\n")[0]))
            alerts = update_alerts(context, alerts, found)
            try:
                write_metrics(health, alerts)
            except UsageError as error:
                _log.warning("%s", error)
        return health, alerts

    def refresh_soon(self, name: str) -> None:
        """Recomputes stale findings for the screens: one job at a time, and resting in proportion to its cost."""
        context = self.context("screen")
        if self.clock.now() < self._next_refresh.get(name, 0):
            return

        async def work() -> None:
            async with self._turns.locks["refresh"]:
                began = self.clock.now()
                try:
                    await refresh(context, name)
                finally:
                    self._next_refresh[name] = self.clock.now() + max(SECOND // 2, 2 * (self.clock.now() - began))

        self._next_refresh[name] = self.clock.now() + DAY
        self.jobs.start(Job(f"refresh {name}", context, [Subject("reconciliation", name)], background=True), work)

    async def start_due(self) -> list[Job]:
        context = self.context()
        due = await asyncio.to_thread(due_now, context, self.jobs.busy_subjects())
        jobs = []
        for each in due:
            own = self.context()
            title = (
                f"{each.order.trigger if each.subject.kind == 'strategy' else each.subject.kind} {each.subject.name}"
            )
            jobs.append(self.jobs.start(Job(title, own, [each.subject]), partial(run_due, own, each)))
        if self.clock.now() >= self._next_retention:
            self._next_retention = self.clock.now() + DAY
            await asyncio.to_thread(apply_retention, context)
        return jobs

    async def close(self) -> None:
        await self.jobs.cancel_all()
        await self.pool.close()
        await asyncio.to_thread(self.database.close)
