"""The only source of time, so that tests and simulations can replace it."""

import time


class Clock:
    def now(self) -> int:
        """Milliseconds since the epoch, the unit of every time and duration in qsync."""
        return time.time_ns() // 1_000_000

    def monotonic(self) -> int:
        return time.monotonic_ns() // 1_000_000

    async def sleep(self, milliseconds: float) -> None:
        import asyncio  # slow to load, and a command that only reads the time has no other use for it

        await asyncio.sleep(milliseconds / 1000)
