"""The screen: its panels, its global keys, and the loop that keeps it current."""

import asyncio
import os
import select
import signal
import threading
import traceback
from collections.abc import Callable
from datetime import datetime
from time import monotonic
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.theme import Theme
from textual.widgets import ContentSwitcher

from qsync_tui.display.parts import ACCENT, BAD, GOOD, QUIET, WARN, line, plain, table
from qsync_tui.display.progress import fraction_done, progress_words
from qsync_tui.engine.client import Client
from qsync_tui.errors import QsyncError
from qsync_tui.tui import flows, story
from qsync_tui.tui.base import Panel, Shell
from qsync_tui.tui.chrome import Hints, Lines, keys_of
from qsync_tui.tui.dialogs import Notice
from qsync_tui.tui.drawing import bar, legend
from qsync_tui.tui.job_dialog import time_left
from qsync_tui.tui.link import Link
from qsync_tui.tui.panels.alerts import Alerts
from qsync_tui.tui.panels.duplicates import Duplicates
from qsync_tui.tui.panels.overview import Overview
from qsync_tui.tui.panels.reconcile import Reconcile
from qsync_tui.tui.panels.runs import Runs
from qsync_tui.tui.panels.unmapped import Unmapped
from qsync_tui.tui.panels.windows import Windows
from qsync_tui.tui.table import fitted

_PANELS: dict[str, type[Panel]] = {
    panel.TITLE.lower(): panel for panel in (Overview, Reconcile, Windows, Duplicates, Unmapped, Runs, Alerts)
}
_THEME = Theme(
    "qsync",
    ACCENT,
    warning=WARN,
    error=BAD,
    success=GOOD,
    foreground="#d7dde8",
    background="#12161f",
    surface="#181e2a",
    panel="#1f2736",
)
_MESSAGE_SECONDS, _IDLE_REFRESH_SECONDS = 12, 30


class QsyncApp(Shell):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [
        *(Binding(str(n), f"show('{name}')", name, show=False) for n, name in enumerate(_PANELS, 1)),
        Binding("slash", "find", "find key"),
        Binding("x", "cancel_job", "cancel job"),
        Binding("u", "pull", "pull now"),
        Binding("e", "export", "export"),
        Binding("escape", "show('overview')", "back to the overview", show=False),
        Binding("question_mark", "help", "help"),
        Binding("q,ctrl+c", "quit", "quit"),
    ]

    def __init__(self, client: Client, *, read_only: bool = False) -> None:
        super().__init__()
        self.link, self.read_only = Link(client), read_only
        self.overview, self.jobs = {}, []
        self.animation_level = "none"
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self._message, self._message_until = Text(), 0.0
        self._trouble: str | None = None
        self._changed = asyncio.Event()

    def compose(self) -> ComposeResult:
        self._tabs, self._status = Lines("tabs"), Lines("status")
        self._panels = {name: panel(id=name) for name, panel in _PANELS.items()}
        self._switcher = ContentSwitcher(*self._panels.values(), id="panels", initial="overview")
        yield from (self._tabs, self._switcher, self._status, Hints())

    def on_mount(self) -> None:
        self.go_to("overview")
        self.run_worker(self._watch_engine())
        self.run_worker(self._keep_current())

    def on_resize(self) -> None:
        self._changed.set()

    @property
    def panel(self) -> Panel:
        return self._panels[self._switcher.current or "overview"]

    async def _watch_engine(self) -> None:
        revision, refreshed = None, monotonic()
        while True:
            try:
                news = await self.link.call("watch", revision=revision)
            except QsyncError as error:
                self._trouble, news = str(error), {"revision": None, "jobs": []}
                self._draw_frame()
                await asyncio.sleep(2)
            had_jobs, self.jobs = bool(self.jobs), news["jobs"]
            if news["revision"] != revision or monotonic() > refreshed + _IDLE_REFRESH_SECONDS:
                revision, refreshed = news["revision"], monotonic()
                self._changed.set()
            if had_jobs != bool(self.jobs):
                self.refresh_bindings()
            self._draw_frame()
            await asyncio.sleep(0.8 if self.jobs else 0.15)  # progress must not flood a slow line

    async def _keep_current(self) -> None:
        """The next refresh starts when the last has ended, and rests as long as it took."""
        while True:
            await self._changed.wait()
            self._changed.clear()
            began = monotonic()
            try:
                self.overview, self._trouble = await self.link.call("overview"), None
                self._draw_frame()
                await self.panel.reload()
            except QsyncError as error:
                self._trouble = str(error)
                self._draw_frame()
            await asyncio.sleep(max(monotonic() - began, 1.5 if self.jobs else 0.3))
            if self.overview.get("stale"):  # the engine recomputes findings only while a screen asks
                self._changed.set()

    def _draw_frame(self) -> None:
        alerts = sum(not alert["acknowledged_by"] for alert in self.overview.get("alerts", []))
        gap = " " if self.size.width < 96 else "   "
        tabs = [
            line(
                (f"{n} ", QUIET),
                (
                    panel.TITLE,
                    f"bold reverse {ACCENT}" if panel is self.panel else WARN if alerts and name == "alerts" else "",
                ),
            )
            for n, (name, panel) in enumerate(self._panels.items(), 1)
        ]
        self._tabs.show(line((" qsync", f"bold {GOOD}"), gap, Text(gap).join(tabs)))
        scheduler = ("● scheduler", GOOD) if self.overview.get("scheduler") else ("○ no scheduler", QUIET)
        clock = f"  {datetime.now(self.zone):%H:%M %z}".removesuffix("00") if self.overview else ""
        self._status.show(
            self._news(), right=line((" read-only " * self.read_only, WARN), " ", scheduler, (clock, QUIET))
        )

    def _news(self) -> Text:
        if trouble := self._trouble or self.overview.get("config_error"):
            return plain("✗ " + trouble.replace(f"{self.link.client.place.config.parent}/", "").split("\n")[0], BAD)
        if self._message and monotonic() < self._message_until:
            return self._message
        if not self.jobs:
            return plain("" if self.overview else "Connecting…", QUIET)
        job = min(self.jobs, key=lambda each: each["actor"] == "scheduler")
        parts = list(job["progress"].values())
        summed = {name: sum(part[name] for part in parts) for name in ("done", "total", "pages")}
        detail = time_left(job) or (progress_words(parts[0] | summed) if parts else "")
        title = fitted(job["title"], min(len(job["title"]), 20))
        return line(("▶ ", ACCENT), title, bar(fraction_done(*parts), 10), (f"{detail}", QUIET))

    def say(self, message: Text) -> None:
        self._message, self._message_until = message, monotonic() + _MESSAGE_SECONDS
        self._draw_frame()

    def go_to(self, panel: str, **subject: Any) -> None:
        self._switcher.current = panel
        self.panel.open(**subject)
        self._draw_frame()
        if self.overview:
            self.panel.reload_soon()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        applies = {
            "cancel_job": self.jobs,
            "export": self.overview.get("checks"),
            "find": self.overview,
            "pull": self.overview,
        }
        return self.allows(action) and bool(applies.get(action, True))

    def action_show(self, panel: str) -> None:
        self.go_to(panel)

    def action_find(self) -> None:
        self.start(story.find)

    def action_pull(self) -> None:
        self.start(flows.pull)

    def action_export(self) -> None:
        self.start(flows.export)

    def action_cancel_job(self) -> None:
        self.start(flows.cancel_job)

    def action_help(self) -> None:
        keys = [
            [(key, f"bold {ACCENT}"), binding.description.lower()]
            for key, binding in keys_of(self.screen, hidden_too=True)
        ]
        third = -(-len(keys) // 3)
        keys += [["", ""]] * (3 * third - len(keys))
        rows = [keys[row] + keys[row + third] + keys[row + 2 * third] for row in range(third)]
        self.push_screen(Notice(f"Keys in {self.panel.TITLE}", [table([""] * 6, rows), "", legend()]))

    def _fatal_error(self) -> None:
        # Textual's own report prints local variables, which hold rows and may hold secrets.
        error = getattr(self._exception, "error", self._exception)
        self._exit_renderables.append(plain(f"The screen broke down ({type(error).__name__}). Running jobs go on."))
        if os.environ.get("QSYNC_DEBUG"):
            self._exit_renderables.append(Text("".join(traceback.format_exception(error))))
        self._close_messages_no_wait()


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
    if app.return_code:
        raise QsyncError("Set QSYNC_DEBUG=1 to see where.")
