import asyncio
from datetime import datetime

from qsync_tui.clock import Clock
from qsync_tui.times import to_ms


def at(text):
    """Epoch milliseconds; without an offset, Shanghai's."""
    return to_ms(datetime.fromisoformat(text if "+" in text or text.endswith("Z") else f"{text}+08:00"))


class FakeClock(Clock):
    """Stands still, except that sleeping moves it on at once."""

    def __init__(self, time):
        self.time = time
        self.slept = []

    def now(self):
        return self.time

    monotonic = now

    async def sleep(self, milliseconds):
        self.slept.append(milliseconds)
        wake = self.time + round(milliseconds)
        await asyncio.sleep(0)
        self.time = max(self.time, wake)
