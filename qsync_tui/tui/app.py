"""The Textual app, and running it in a terminal.

`MainScreen` holds the tabs and the panels. A panel's bindings start *flows*: workers that open dialogs and call the
engine, one step after another. The `Desk` is what panels and flows share, and the `Gate` keeps keys in order.
"""

import gc
import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from rich.console import Console
from textual import events
from textual.app import App
from textual.filter import LineFilter
from textual.timer import Timer
from textual.widgets import Input
from textual.worker import WorkerFailed

from qsync_tui.api.setup_calls import Writer
from qsync_tui.basics.errors import QsyncError
from qsync_tui.engine.client import Client
from qsync_tui.tui import themes
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.frame.main_screen import MainScreen
from qsync_tui.tui.gate import Gate
from qsync_tui.wording.sentences.screen_sentences import Framing

_AFTER_A_FRAME = 0.1  # seconds
_WAITS = 10


class QsyncApp(App[None], inherit_bindings=False):
    CSS_PATH = ["frame/frame.tcss", "widgets/widgets.tcss", "dialogs/dialogs.tcss", "panels/panels.tcss"]
    ENABLE_COMMAND_PALETTE = False  # `MainScreen` opens it, with a prompt in the operator's language

    def __init__(
        self, client: Client, *, read_only: bool = False, writer: Writer | None = None, opens_at: str = "overview"
    ) -> None:
        super().__init__()
        self.gate = Gate(self, super().on_event)
        self.desk = Desk(self, client, self.gate, writer, read_only=read_only)
        self._opens_at = opens_at
        self._tidying: Timer | None = None
        self.fault: BaseException | None = None
        self.animation_level = "none"
        # Textual's report of a crash prints local variables, which hold rows and may hold secrets.
        self.error_console = Console(quiet=True)
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        self.theme = themes.remembered().name

    def get_default_screen(self) -> MainScreen:
        return MainScreen(self.desk, self._opens_at)

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return filters if self.current_theme.dark else [themes.FOR_LIGHT, *filters]

    def on_mount(self) -> None:
        self.desk.in_background(self, self.gate.let_through)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.key == "ctrl+c":
            self._copy_or_quit()
        elif isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.gate.receive(event)
            self._tidy_after_the_frame()
        elif not isinstance(event, events.AppBlur):  # the selection stays in view while another window is in use
            await super().on_event(event)

    def _tidy_after_the_frame(self) -> None:
        """Collects a key's garbage once its answer is on the terminal, where it holds nobody up."""
        if self._tidying is None:
            self._tidying = self.set_timer(_AFTER_A_FRAME, self._tidy)

    def _tidy(self) -> None:
        self._tidying = None
        _, young, older = gc.get_count()  # how many collections of the generation below each has waited for
        gc.collect(2 if older >= _WAITS else int(young >= _WAITS))

    def _copy_or_quit(self) -> None:
        typed = self.focused.selected_text if isinstance(self.focused, Input) else ""
        if text := typed or self.screen.get_selected_text():
            self.desk.copy(text)
            self.clear_selection()
        else:
            self.exit()

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public way to learn why an app crashed."""
        self.fault = self.fault or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)


def run_app(client: Client, *, on_hangup: Callable[[], object] = lambda: None, **options: Any) -> None:
    """`options` are those of `QsyncApp`. With no `writer`, no strategy can be added."""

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

    app = QsyncApp(client, **options)
    signal.signal(signal.SIGHUP, leave)
    signal.signal(signal.SIGTERM, lambda *_: app.exit())
    threading.Thread(target=watch_terminal, daemon=True).start()
    # Drawing makes many small objects. By default Python would stop in the middle of a frame to look at them.
    gc.freeze()
    gc.set_threshold(100_000)
    sys.setswitchinterval(0.001)  # the threads that read keys and write frames must not wait for the drawing
    app.run()
    if app.fault and os.environ.get("QSYNC_DEBUG"):
        raise app.fault
    if app.return_code:
        raise QsyncError(Framing.broke_down(type(app.fault).__name__ if app.fault else "Textual"))
