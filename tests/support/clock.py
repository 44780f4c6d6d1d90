import asyncio
from datetime import datetime
from zoneinfo import ZoneInfo

from qsync_tui.basics.clock import Clock
from qsync_tui.grammars.times import to_ms


def at(text):
    """Epoch milliseconds; without an offset, Shanghai's."""
    moment = datetime.fromisoformat(text)
    return to_ms(moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo("Asia/Shanghai")))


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
