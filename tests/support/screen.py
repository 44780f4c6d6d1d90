"""The screen on a site's own engine, over its real socket, with the site's clock."""

import asyncio
import time
import traceback
from contextlib import asynccontextmanager
from functools import cached_property
from unittest.mock import patch

from rich.cells import cell_len
from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key

from qsync_tui.engine import server
from qsync_tui.engine.client import Client, EngineGone
from qsync_tui.engine.place import listen
from qsync_tui.tui import desk
from qsync_tui.tui.app import QsyncApp
from qsync_tui.wording.messages import speak, verbatim
from tests.support.waiting import PATIENCE


class Operator:
    """Presses keys, and reads the screen as a person would."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot
        app.post_display_hook = lambda: vars(self).pop("strips", None)

    @cached_property
    def strips(self):
        """Read again only after each paint."""
        visible_screen_stack.set(list(self.app._background_screens))  # what shows through a dialog
        return self.app.screen._compositor.render_strips()

    @property
    def lines(self):
        return [strip.text.rstrip() for strip in self.strips]

    @property
    def overview(self):
        return self.app.desk.overview

    @property
    def panel(self):
        return self.app.screen_stack[0].panel

    @property
    def screen(self):
        return "\n".join(self.lines)

    @property
    def selected(self):
        return next((line for line in self.lines if "▸" in line), "")

    async def until(self, condition, what="it"):
        """The screen counts only once every key has been taken, and has had its answer."""
        deadline = time.monotonic() + PATIENCE
        while not (self.app.gate.is_idle and condition() and await self._stays_so(condition)):
            assert self.app.fault is None, "".join(traceback.format_exception(self.app.fault))
            assert time.monotonic() < deadline, f"waited for {what}:\n{self.screen}"
            await asyncio.sleep(0.02)

    async def _stays_so(self, condition):
        await self.pilot.pause(0)
        return self.app.gate.is_idle and condition()

    async def sees(self, *texts, gone=()):
        def is_so():
            return all(text in self.screen for text in texts) and not any(text in self.screen for text in gone)

        await self.until(is_so, f"{texts}, without {gone}")

    async def press(self, *keys, sees=(), gone=()):
        """All in one burst, as over a slow link."""
        for key in keys:
            await self.app.on_event(events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None))
        await self.sees(*([sees] if isinstance(sees, str) else sees), gone=gone)

    async def paste(self, text):
        await self.app.on_event(events.Paste(text))

    async def click(self, text):
        y = next(y for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(cell_len(self.lines[y].partition(text)[0]), y))


class _OnlyThisEngine(Client):
    """A call that is still on its way as a test ends must not start a real engine in the test's folder."""

    def _connect_or_start(self):
        if connection := self.place.connect():
            return connection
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
            await operator.until(lambda: app.desk.is_connected, "the engine")
            with patch.object(desk, "_MESSAGE_SECONDS", PATIENCE):  # on a busy machine it would fade unseen
                yield operator
    finally:
        speak("en")


@asynccontextmanager
async def operator_of(site, **options):
    async with serving(site) as client, operator_at(client, **options) as operator:
        await operator.until(lambda: not any(each.updating for each in operator.overview.reconciliations))
        yield operator
