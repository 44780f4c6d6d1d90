"""The ledger's lines for runs, and for what operators did."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from qsync_tui.clock import Clock
from qsync_tui.errors import QsyncError
from qsync_tui.store.database import Cursor, Database, StoreError


@dataclass
class Run:
    id: int
    outcome: dict[str, Any] = field(default_factory=dict)  # columns of the run's line, filled in as it goes


@asynccontextmanager
async def recorded_run(database: Database, clock: Clock, **line: str) -> AsyncIterator[Run]:
    def start() -> Run:
        with database.write() as cursor:
            run = Run(cursor.next_id())
            cursor.insert("run_log", {"id": run.id, "started": clock.now(), "status": "running", **line})
        return run

    def finish() -> None:
        with database.write() as cursor:
            cursor.update("run_log", {"id": run.id}, {"finished": clock.now(), **run.outcome})

    run = await asyncio.to_thread(start)
    try:
        yield run
    except BaseException as error:
        status = "cancelled" if isinstance(error, asyncio.CancelledError) else "error"
        run.outcome |= {"status": status, "message": str(error) if isinstance(error, QsyncError) else None}
        with suppress(StoreError):  # the next engine marks it interrupted
            await asyncio.to_thread(finish)
        raise
    await asyncio.to_thread(finish)


def audit(cursor: Cursor, now: int, actor: str, action: str, detail: str) -> None:
    cursor.insert("audit_log", {"made_at": now, "actor": actor, "action": action, "detail": detail})
