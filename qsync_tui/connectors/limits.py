"""A connection's rate limits and concurrency, shared by every job that uses it."""

import asyncio
from collections.abc import Sequence

from pyrate_limiter import InMemoryBucket, RateItem
from pyrate_limiter import Rate as BucketRate

from qsync_tui.clock import Clock
from qsync_tui.config.values import Rate

_JITTER = 50  # milliseconds: requests sent a second apart can arrive closer together


class Limits:
    def __init__(self, rates: Sequence[Rate], concurrency: int, clock: Clock) -> None:
        self.slots = asyncio.Semaphore(concurrency)
        self.deferred_until = 0  # epoch milliseconds before which the server asked not to be called
        self._clock = clock
        self._queue = asyncio.Lock()
        self._resume = 0.0
        self._bucket = InMemoryBucket([BucketRate(rate.requests, rate.interval + _JITTER) for rate in _binding(rates)])

    def hold_back(self, milliseconds: float) -> None:
        """Makes every request on the connection wait, as the server asked of one."""
        self._resume = max(self._resume, self._clock.monotonic() + milliseconds)

    async def turn(self) -> None:
        async with self._queue:
            while True:
                item = RateItem("request", self._clock.monotonic())
                wait = self._resume - item.timestamp
                if wait <= 0:
                    self._bucket.leak(item.timestamp)
                    if self._bucket.put(item):
                        return
                    wait = self._bucket.waiting(item)  # type: ignore[assignment]
                await self._clock.sleep(max(wait, 1))


def _binding(rates: Sequence[Rate]) -> list[Rate]:
    """The rates that another doesn't already imply; the bucket refuses the rest."""
    kept: list[Rate] = []
    for rate in sorted(rates, key=lambda rate: (rate.requests, -rate.interval)):
        pace = rate.requests / (rate.interval + _JITTER)
        if not kept or pace < kept[-1].requests / (kept[-1].interval + _JITTER):
            kept.append(rate)
    return kept
