"""A connection's rate limits and concurrency, shared by every job that uses it."""

import asyncio
from collections import deque
from collections.abc import Sequence

from qsync_tui.basics.clock import Clock
from qsync_tui.config.setting_types import Rate

_JITTER = 50  # milliseconds: requests sent a second apart can arrive closer together


class Limits:
    def __init__(self, rates: Sequence[Rate], concurrency: int, clock: Clock) -> None:
        self.slots = asyncio.Semaphore(concurrency)
        self.deferred_until = 0  # epoch milliseconds before which the server asked not to be called
        self._rates = rates
        self._clock = clock
        self._queue = asyncio.Lock()
        self._resume = 0.0
        self._sent: deque[int] = deque(maxlen=max(rate.requests for rate in rates))

    def hold_back(self, milliseconds: float) -> None:
        """Makes every request on the connection wait, as the server asked of one."""
        self._resume = max(self._resume, self._clock.monotonic() + milliseconds)

    async def turn(self) -> None:
        async with self._queue:
            while (wait := self._next_turn() - self._clock.monotonic()) > 0:
                await self._clock.sleep(max(wait, 1))
            self._sent.append(self._clock.monotonic())

    def _next_turn(self) -> float:
        full = (rate for rate in self._rates if len(self._sent) >= rate.requests)
        return max([self._resume, *(self._sent[-rate.requests] + rate.interval + _JITTER for rate in full)])
