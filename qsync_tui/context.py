"""What a job works with: the config it started with, its secrets, and where it reports progress."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from qsync_tui.api.kinds import Action, Trigger
from qsync_tui.api.protocol import Progress
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.secrets import Secrets
from qsync_tui.config.model import Config, Subject
from qsync_tui.connectors.http.pool import Pool
from qsync_tui.connectors.source import Source
from qsync_tui.connectors.source_choice import open_source
from qsync_tui.connectors.staged import StagedSource
from qsync_tui.grammars.spans import Span
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.database import Database
from qsync_tui.store.runs import AuditLine, Run, recorded
from qsync_tui.wording.messages import Language, Message

SCHEDULER = "scheduler"


class Turns:
    """Keeps jobs apart: one at a time per name, or per stretch of one strategy's time."""

    def __init__(self) -> None:
        self.locks: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.restaging: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        # One window writes while the next is made ready. A longer queue at the database would hold up the screens.
        self.commits = asyncio.Semaphore(2)
        self.editing = threading.Lock()
        self.signatures = threading.Lock()
        self.rereads: dict[str, int] = {}  # when the schedule last read each strategy again to settle a doubt
        self.lists: dict[int, Any] = {}  # the findings last looked at, by their run
        self._reading: dict[tuple[str, Span], asyncio.Event] = {}

    @asynccontextmanager
    async def reading(self, strategy: str, span: Span) -> AsyncIterator[None]:
        """A rerun waits only for the windows it overlaps, not for a whole backfill."""
        while busy := [end for (name, held), end in self._reading.items() if name == strategy and held.overlaps(span)]:
            await busy[0].wait()
        mine = self._reading[strategy, span] = asyncio.Event()
        try:
            yield
        finally:
            self._reading.pop((strategy, span), None)
            mine.set()


@dataclass(frozen=True)
class Grant:
    """A second person's approval, of an action with these facts."""

    approver: str
    facts: str


@dataclass(frozen=True)
class Context:
    config: Config
    database: Database
    pool: Pool
    clock: Clock
    turns: Turns
    scratch: Path  # a folder for files that are on their way to a client, or too large for memory
    secrets: Secrets = field(default_factory=Secrets)
    actor: str = SCHEDULER
    scheduled: bool = False
    grant: Grant | None = None
    language: Language = "en"
    id: str = field(default_factory=lambda: uuid4().hex)
    progress: dict[str, Progress] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)  # sent to the client with the reply, then deleted

    def source(self, name: str) -> Source:
        strategy = self.config.strategy(name)
        if strategy.query and strategy.reads_staged:
            return StagedSource(self.database, strategy.query, self.config.zone)
        return open_source(self.config, name, self.pool, self.secrets, self.clock, scheduled=self.scheduled)

    def run(self, subject: Subject, trigger: Trigger) -> AbstractAsyncContextManager[Run]:
        return recorded(self.database, self.clock, Run(0, *subject, trigger, self.actor, self.clock.now()))

    def audit(self, cursor: Cursor, action: Action, said: Message) -> None:
        cursor.insert("audit_log", AuditLine(self.clock.now(), self.actor, action, said))

    def file_to_send(self, suffix: str) -> Path:
        self.files.append(self.scratch / f"{uuid4().hex}{suffix}")
        return self.files[-1]
