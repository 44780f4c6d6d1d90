"""The screen in a terminal. Textual reads the keys and writes the cells; `Frame` decides what they are.

Keys are taken strictly in turn. Over a slow link they arrive in bursts, and with a queue for each widget, a reason that
was typed ahead of its dialog would run as commands.
"""

import asyncio
import os
import select
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic

from rich.console import Console
from textual import events
from textual.app import App, ComposeResult
from textual.theme import Theme

from qsync_tui.display.parts import ACCENT
from qsync_tui.display.sentences.screen import Framing
from qsync_tui.engine.client import Client
from qsync_tui.errors import QsyncError
from qsync_tui.tui.canvas import Canvas
from qsync_tui.tui.frame import PATIENCE, Frame
from qsync_tui.tui.link import Link

_THEME = Theme("qsync", ACCENT, foreground="#d7dde8", background="#12161f")


class QsyncApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, client: Client, *, read_only: bool = False) -> None:
        super().__init__()
        self.frame = Frame(Link(client), self._leave, self.copy_to_clipboard, read_only=read_only)
        self.canvas = Canvas()
        self.fault: Exception | None = None
        self._painted: object = None
        self._has_input = asyncio.Event()
        # Textual's report of a crash prints local variables, which hold rows and may hold secrets.
        self.error_console = Console(quiet=True)
        self.register_theme(_THEME)
        self.theme = _THEME.name

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self.frame.follow_engine()
        self.frame.in_background(self._take_inputs())
        self.frame.in_background(self._keep_painting())
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self.frame.changed.set())

    async def on_unmount(self) -> None:
        await self.frame.close()

    def _leave(self, fault: Exception | None) -> None:
        self.fault = self.fault or fault
        self.exit(return_code=int(bool(fault)))

    async def on_event(self, event: events.Event) -> None:
        frame = self.frame
        if isinstance(event, events.Key):
            if event.key.startswith("alt+") and event.is_printable:  # Esc, and a letter that came too soon after it
                self._on_press("escape")
            self._on_press(event.character if event.is_printable and event.character else event.key)
        elif isinstance(event, events.Paste):
            self._queue(partial(frame.paste, event.text))
        elif isinstance(event, events.MouseDown):
            self._queue(partial(frame.click, event.x, event.y))
        elif isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            self._on_press("down" if isinstance(event, events.MouseScrollDown) else "up")
        elif not isinstance(event, events.MouseEvent):
            await super().on_event(event)

    def _on_press(self, name: str) -> None:
        frame = self.frame
        if name == "ctrl+c":
            self._leave(None)
        elif name == "escape" and not frame.settled.is_set() and monotonic() > frame.working_since + PATIENCE:
            frame.stop_waiting()
        else:
            self._queue(partial(frame.press, name))

    def _queue(self, take: Callable[[], None]) -> None:
        self.frame.inputs.append(take)
        self._has_input.set()

    async def _take_inputs(self) -> None:
        while True:
            await self._has_input.wait()
            await self.frame.settled.wait()
            if not self.frame.inputs:
                self._has_input.clear()
            elif self.frame.settled.is_set():
                if self._painted is not self.frame.in_front:  # how far a key scrolls depends on what fits
                    self._paint()
                self.frame.inputs.popleft()()

    async def _keep_painting(self) -> None:
        while True:
            with suppress(TimeoutError):  # a message grows old, and a wait grows long, with no event
                await asyncio.wait_for(self.frame.changed.wait(), 2 if self.frame.settled.is_set() else PATIENCE / 2)
            self.frame.changed.clear()
            self._paint()
            await asyncio.sleep(0)

    def _paint(self) -> None:
        if self.canvas.size:
            self._painted = self.frame.in_front
            self.canvas.paint(self.frame.draw(*self.canvas.size))


def run_app(client: Client, *, read_only: bool = False, on_hangup: Callable[[], None] = lambda: None) -> None:
    def leave(*_: object) -> None:
        """With the terminal gone there is nothing to restore, and Textual would spin on its dead input."""
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        on_hangup()
        os._exit(0)

    def watch_terminal() -> None:
        poll = select.poll()
        poll.register(0, select.POLLHUP)
        poll.poll()
        os.kill(os.getpid(), signal.SIGHUP)

    app = QsyncApp(client, read_only=read_only)
    signal.signal(signal.SIGHUP, leave)
    signal.signal(signal.SIGTERM, lambda *_: app.exit())
    threading.Thread(target=watch_terminal, daemon=True).start()
    app.run()
    if app.fault and os.environ.get("QSYNC_DEBUG"):
        raise app.fault
    if app.return_code:
        raise QsyncError(Framing.broke_down(type(app.fault).__name__ if app.fault else "Textual"))
