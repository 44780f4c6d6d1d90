import time
from contextlib import asynccontextmanager

from qsync_tui.tui.app import QsyncApp
from tests.support.waiting import PATIENCE


class Operator:
    """Presses keys, and reads the screen as a person would."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.lines)

    async def sees(self, *texts, gone=()):
        deadline = time.monotonic() + PATIENCE
        while not all(text in self.screen for text in texts) or any(text in self.screen for text in gone):
            assert time.monotonic() < deadline, f"waited for {texts}, without {gone}:\n{self.screen}"
            await self.pilot.pause(0.05)

    async def press(self, *keys, sees=(), gone=()):
        await self.pilot.press(*keys)
        await self.sees(*([sees] if isinstance(sees, str) else sees), gone=gone)


@asynccontextmanager
async def operator_at(client, size=(80, 24), **options):
    app = QsyncApp(client, **options)
    async with app.run_test(size=size) as pilot:
        yield Operator(app, pilot)
