"""Windows that have been read, and wait to share a commit.

A commit costs far more than a small window's rows do. So windows wait until there are many, or many rows, or until the
first has waited for a moment. Those that a crash catches waiting have no verdict yet, and are read again.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from qsync_tui.pull.stage.window_commit import WindowCommit

_LONGEST_WAIT = 0.5  # seconds
_MOST_WINDOWS = 64
_MOST_BYTES = 32 << 20


class CommitQueue:
    def __init__(self, commit: Callable[[list[WindowCommit]], Awaitable[None]]) -> None:
        self._commit = commit
        self._waiting: list[WindowCommit] = []
        self._held = AsyncExitStack()  # what the waiting windows keep until they are committed
        self._since = 0.0
        self._under_way: asyncio.Task[None] | None = None
        self._failure: Exception | None = None

    async def add(self, window: WindowCommit, held: AsyncExitStack) -> None:
        """Takes over `held`. A full queue makes its caller wait, so that reading can't outrun the store."""
        if not self._waiting:
            self._since = time.monotonic()
        self._waiting.append(window)
        self._held.push_async_exit(held.pop_all())
        while self._is_full and self._under_way:
            await asyncio.wait([self._under_way])
        if self._is_full:
            self._start()

    @property
    def _is_full(self) -> bool:
        spools = [window.read.spool for window in self._waiting if window.read.spool]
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
        await self._idle()
        self._start()
        await self._idle()

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    async def _idle(self) -> None:
        while self._under_way:
            await asyncio.wait([self._under_way])

    def _start(self) -> None:
        if self._waiting:
            self._under_way = asyncio.create_task(self._run(self._waiting, self._held.pop_all()))
            self._waiting = []

    async def _run(self, windows: list[WindowCommit], held: AsyncExitStack) -> None:
        try:
            async with held:
                await self._commit(windows)
        except Exception as failure:
            self._failure = self._failure or failure
        finally:
            self._under_way = None
