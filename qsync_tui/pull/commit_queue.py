"""Windows that have been read, and wait to share a commit.

A commit costs far more than a small window's rows do. So windows wait until there are many, or many rows, or until the
first has waited for a moment. Those that a crash catches waiting have no verdict yet, and are read again.
While one group is being committed, the next may be framed. Both steps take the groups in their order.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from qsync_tui.pull.stage.spool import Spool
from qsync_tui.pull.stage.window_commit import WindowCommit

_LONGEST_WAIT = 0.5  # seconds
_MOST_WINDOWS = 64
_MOST_BYTES = 48 << 20
_MOST_UNDER_WAY = 2  # groups


class CommitQueue:
    def __init__(self, commit: Callable[[list[WindowCommit]], Awaitable[None]]) -> None:
        self._commit = commit
        self._waiting: list[WindowCommit] = []
        self._held = AsyncExitStack()  # what the waiting windows keep until they are committed
        self._since = 0.0
        self._under_way: list[asyncio.Task[None]] = []
        self._framing = asyncio.Lock()  # an earlier group's dates may show whether a later one's put the day first
        self._failure: Exception | None = None

    async def add(self, window: WindowCommit, held: AsyncExitStack) -> None:
        """Takes over `held`. A full queue makes its caller wait, so that reading can't outrun the store."""
        if not self._waiting:
            self._since = time.monotonic()
        self._waiting.append(window)
        self._held.push_async_exit(held.pop_all())
        while self._is_full and len(self._under_way) >= _MOST_UNDER_WAY:
            await asyncio.wait(self._under_way[:1])
        if self._is_full:
            self._start()

    @property
    def _is_full(self) -> bool:
        spools = _spools_of(self._waiting)
        is_large = any(spool.is_in_table for spool in spools) or sum(spool.size for spool in spools) >= _MOST_BYTES
        return is_large or len(self._waiting) >= _MOST_WINDOWS

    def start_if_due(self) -> None:
        """Raises what an earlier commit failed with."""
        self._raise_failure()
        if not self._under_way and time.monotonic() - self._since >= _LONGEST_WAIT:
            self._start()

    async def finish(self) -> None:
        """Commits all that waits, even for a job that is cancelled meanwhile: those reads are whole."""
        finishing = asyncio.create_task(self._finish())
        try:
            await asyncio.shield(finishing)
        except asyncio.CancelledError:
            await asyncio.wait([finishing])
            raise
        self._raise_failure()

    async def _finish(self) -> None:
        while len(self._under_way) >= _MOST_UNDER_WAY:
            await asyncio.wait(self._under_way[:1])
        self._start()
        while self._under_way:
            await asyncio.wait(self._under_way)

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def _start(self) -> None:
        if self._waiting:
            run = self._run(self._waiting, self._held.pop_all(), self._under_way.copy())
            self._under_way.append(asyncio.create_task(run))
            self._waiting = []

    async def _run(self, windows: list[WindowCommit], held: AsyncExitStack, earlier: list[asyncio.Task[None]]) -> None:
        try:
            async with held:
                async with self._framing:
                    await asyncio.to_thread(Spool.frame_together, _spools_of(windows))
                await asyncio.gather(*earlier)
                await self._commit(windows)
        except Exception as failure:
            self._failure = self._failure or failure
        finally:
            self._under_way = [task for task in self._under_way if task is not asyncio.current_task()]


def _spools_of(windows: list[WindowCommit]) -> list[Spool]:
    return [window.read.spool for window in windows if window.read.spool]
