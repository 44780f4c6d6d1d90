"""The ledger's lines for runs, and for what operators did."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import msgspec
from msgspec import Struct

from qsync_tui.api.kinds import Action, Entry, RunStatus, Trigger
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.errors import QsyncError
from qsync_tui.store.database import Database
from qsync_tui.wording.messages import Message


class Run(Struct):
    """Filled in as the run goes, and saved when it ends."""

    id: int
    kind: Entry
    name: str
    trigger: Trigger
    actor: str
    started: int
    finished: int | None = None
    status: RunStatus = RunStatus.RUNNING
    said: Message | None = None
    windows: int | None = None
    received: int | None = None
    new: int | None = None
    changed: int | None = None
    unchanged: int | None = None
    deleted: int | None = None
    late: int | None = None
    lacking: int | None = None
    requests: int | None = None
    errors: int | None = None
    latency: int | None = None
    lag: int | None = None


class AuditLine(Struct):
    made_at: int
    actor: str
    action: Action
    said: Message


@asynccontextmanager
async def recorded(database: Database, clock: Clock, run: Run) -> AsyncIterator[Run]:
    def start() -> None:
        with database.write() as cursor:
            run.id = cursor.next_id()
            cursor.insert("run_log", run)

    def finish() -> None:
        run.finished = clock.now()
        with database.write() as cursor:
            cursor.update("run_log", {"id": run.id}, **msgspec.structs.asdict(run))

    await asyncio.to_thread(start)
    try:
        yield run
    except BaseException as error:
        run.status = RunStatus.CANCELLED if isinstance(error, asyncio.CancelledError) else RunStatus.ERROR
        run.said = error.said if isinstance(error, QsyncError) else None
        with suppress(QsyncError):  # the next engine marks it interrupted
            await asyncio.to_thread(finish)
        raise
    await asyncio.to_thread(finish)
