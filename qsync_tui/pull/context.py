"""What a job works with: the config it started with, its secrets, and where it reports progress."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field

from qsync_tui.clock import Clock
from qsync_tui.config.model import Config, Subject
from qsync_tui.config.settings import Request
from qsync_tui.connectors.pool import Pool
from qsync_tui.connectors.session import Session
from qsync_tui.secrets import Secrets
from qsync_tui.spans import Span
from qsync_tui.store.database import Database
from qsync_tui.store.runs import Run, recorded_run


@dataclass
class Progress:
    unit: str = "window"
    done: int = 0
    total: int = 0
    pages: int = 0
    rows: int = 0
    partial: float = 0  # how much of the units in hand is done


class Turns:
    """Keeps jobs apart: one at a time per name, or per stretch of one strategy's time."""

    def __init__(self) -> None:
        self.locks: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)
        # One window writes while the next is made ready. A longer queue at the database would hold up the screens.
        self.commits = asyncio.Semaphore(2)
        self._reading: dict[tuple[str, Span], asyncio.Event] = {}

    @asynccontextmanager
    async def reading(self, strategy: str, span: Span) -> AsyncIterator[None]:
        """A rerun waits only for the windows it overlaps, not for a whole backfill."""
        while busy := [end for (name, held), end in self._reading.items() if name == strategy and held.overlaps(span)]:
            await busy[0].wait()
        self._reading[strategy, span] = asyncio.Event()
        try:
            yield
        finally:
            self._reading.pop((strategy, span)).set()


@dataclass(frozen=True)
class Context:
    config: Config
    database: Database
    pool: Pool
    clock: Clock
    turns: Turns
    secrets: Secrets = field(default_factory=Secrets)
    actor: str = "scheduler"
    scheduled: bool = False
    progress: dict[str, Progress] = field(default_factory=dict)

    def session(self, connection: str, *requests: Request) -> Session:
        return self.pool.session(self.config, connection, self.secrets, *requests, scheduled=self.scheduled)

    def run(self, subject: Subject, trigger: str) -> AbstractAsyncContextManager[Run]:
        return recorded_run(self.database, self.clock, **subject._asdict(), trigger=trigger, actor=self.actor)
