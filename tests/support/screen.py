"""The screen on a site's own engine, over its real socket, with the site's clock."""

import asyncio
import time
import traceback
from contextlib import asynccontextmanager
from unittest.mock import patch

from textual import events

from qsync_tui.engine import server
from qsync_tui.engine.client import Client, EngineGone
from qsync_tui.engine.place import listen
from qsync_tui.messages import speak, verbatim
from qsync_tui.tui import shell
from qsync_tui.tui.app import QsyncApp
from tests.support.waiting import PATIENCE


class Operator:
    """Presses keys, and reads the screen as a person would."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.app.canvas.strips]

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def selected(self):
        return next((line for line in self.lines if "▸" in line), "")

    async def until(self, condition, what="it"):
        """The screen counts only once every key has been taken, and has had its answer."""
        deadline, frame = time.monotonic() + PATIENCE, self.app.frame
        while frame.inputs or not frame.settled.is_set() or frame.changed.is_set() or not condition():
            assert self.app.fault is None, "".join(traceback.format_exception(self.app.fault))
            assert time.monotonic() < deadline, f"waited for {what}:\n{self.screen}"
            await asyncio.sleep(0.01)

    async def sees(self, *texts, gone=()):
        def is_so():
            return all(text in self.screen for text in texts) and not any(text in self.screen for text in gone)

        await self.until(is_so, f"{texts}, without {gone}")

    async def press(self, *keys, sees=(), gone=()):
        """All in one burst, as over a slow link."""
        for key in keys:
            await self.app.on_event(events.Key(key, key if len(key) == 1 else None))
        await self.sees(*([sees] if isinstance(sees, str) else sees), gone=gone)


class _OnlyThisEngine(Client):
    def _start(self, lock):
        raise EngineGone(verbatim("the test has ended"))

    def _wait_until_gone(self):
        return True


@asynccontextmanager
async def serving(site):
    """The site's clock stands still, but the engine's rests between refreshes go by, and fast."""
    engine, clock, began, before = site.engine, site.clock, time.monotonic(), asyncio.all_tasks()
    clock.monotonic = lambda: clock.time + int((time.monotonic() - began) * 20_000)
    started = asyncio.Future()
    started.set_result(engine)
    listening = await server.Server(engine.place, engine.mask, started).open(listen(engine.place))
    try:
        with patch.object(server, "_user_name", lambda user: "operator"):
            yield _OnlyThisEngine(site.path)
    finally:
        listening.close()
        for task in (left := asyncio.all_tasks() - before):
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)


@asynccontextmanager
async def operator_at(client, size=(80, 24), language="en", **options):
    speak(language)
    try:
        app = QsyncApp(client, **options)
        async with app.run_test(size=size) as pilot:
            operator = Operator(app, pilot)
            await operator.until(lambda: hasattr(app.frame, "overview"), "the engine")
            with patch.object(shell, "_MESSAGE_SECONDS", PATIENCE):  # on a busy machine it would fade unseen
                yield operator
    finally:
        speak("en")


@asynccontextmanager
async def operator_of(site, **options):
    async with serving(site) as client, operator_at(client, **options) as operator:
        await operator.until(lambda: not any(each.updating for each in operator.app.frame.overview.reconciliations))
        yield operator
