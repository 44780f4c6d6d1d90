"""The whole screen: the tabs, the panel in view, the status line and the key hints."""

import asyncio
import unicodedata
from collections.abc import Callable, Iterator
from functools import partial
from time import monotonic
from typing import Any

from rich.text import Text

from qsync_tui.api.operating import Watch
from qsync_tui.api.screen import GetOverview
from qsync_tui.display.parts import ACCENT, BAD, GOOD, QUIET, WARN, line, plain
from qsync_tui.display.sentences.screen import Ask, Does, Framing, Press, Title
from qsync_tui.errors import QsyncError
from qsync_tui.tui.canvas import Picture
from qsync_tui.tui.dialogs import Dialog
from qsync_tui.tui.flows import exporting, finding, jobs, pulling, undoing
from qsync_tui.tui.help import show_help
from qsync_tui.tui.keys import Key, hints
from qsync_tui.tui.layout import filled, fitted, spread
from qsync_tui.tui.link import Link
from qsync_tui.tui.panels.alerts import Alerts
from qsync_tui.tui.panels.base import Panel
from qsync_tui.tui.panels.bridge import Bridges
from qsync_tui.tui.panels.duplicates import Duplicates
from qsync_tui.tui.panels.overview import Overview
from qsync_tui.tui.panels.reconcile import Reconcile
from qsync_tui.tui.panels.runs import Runs
from qsync_tui.tui.panels.unmapped import Unmapped
from qsync_tui.tui.panels.windows import Windows
from qsync_tui.tui.shell import Place, Shell, Tab

PATIENCE = 1.5  # seconds that a flow may hold the keys before the screen says so
_IDLE_REFRESH_SECONDS = 30
_BAR = "on #1f2736"
_SMALLEST = (50, 14)


class Frame(Shell):
    def __init__(
        self, link: Link, leave: Callable[[Exception | None], None], copy: Callable[[str], None], *, read_only: bool
    ) -> None:
        super().__init__(link, read_only=read_only)
        self._leave, self._copy = leave, copy
        kinds = (Overview, Reconcile, Windows, Duplicates, Unmapped, Runs, Alerts, Bridges)
        self._panels: dict[Tab, Panel] = {tab: kind(self) for tab, kind in zip(Tab, kinds, strict=True)}
        self._tab = self._came_from = Tab.OVERVIEW
        self._tab_ends: list[int] = []
        self._connected, self._trouble = False, ""
        self._outdated, self._asking = asyncio.Event(), asyncio.Lock()

    @property
    def panel(self) -> Panel:
        return self._panels[self._tab]

    @property
    def in_front(self) -> Dialog[Any] | Panel:
        """What has the keys."""
        return self.dialogs[-1] if self.dialogs else self.panel

    def broke_down(self, error: Exception) -> None:
        self._leave(error)

    def to_clipboard(self, text: str) -> None:
        self._copy(text)

    async def go_to(self, place: Place) -> None:
        self._came_from, self._tab = self._tab if place.name and place.tab is not self._tab else Tab.OVERVIEW, place.tab
        self.panel.open(place)
        self.changed.set()
        if self._connected and self.panel.focused.selected is None:
            await self.panel.reload()
        elif self._connected:  # what it showed before will do for a moment, and keys needn't wait
            self.in_background(self.panel.reload())

    async def go_back(self) -> None:
        await self.go_to(Place(self._came_from))

    async def update(self) -> None:
        async with self._asking:  # an older answer must not land after a newer one
            self.overview = await self.call(GetOverview(self.shown if self._connected else []))
        self.since = {each.status.name: each.since for each in self.overview.reconciliations if each.since} | self.since
        self._connected, self._trouble = True, ""
        await self.panel.reload()
        self.changed.set()

    def follow_engine(self) -> None:
        self.in_background(self._watch())
        self.in_background(self._keep_current())

    async def _watch(self) -> None:
        revision, refreshed = None, monotonic()
        while True:
            try:
                news = await self.call(Watch(revision))
            except QsyncError as error:
                revision, self.jobs, self._trouble = None, [], str(error.said)
                self.changed.set()
                await asyncio.sleep(2)
                continue
            if news.revision != revision or monotonic() > refreshed + _IDLE_REFRESH_SECONDS:
                revision, refreshed = news.revision, monotonic()
                self._outdated.set()
            self.jobs = jobs.worth_showing(news.jobs)
            self.changed.set()
            await asyncio.sleep(0.6 if news.jobs else 0.15)  # progress must not flood a slow line

    async def _keep_current(self) -> None:
        """The next refresh starts when the last has ended, and rests as long as it took."""
        while True:
            await self._outdated.wait()
            self._outdated.clear()
            began = monotonic()
            try:
                await self.update()
            except QsyncError as error:
                self._trouble = str(error.said)
                self.changed.set()
            await asyncio.sleep(max(monotonic() - began, 1 if self.jobs else 0.2))
            # The engine makes findings again only while a screen asks.
            if self._connected and any(each.updating and not each.trouble for each in self.overview.reconciliations):
                self._outdated.set()

    def _own_keys(self) -> Iterator[Key]:
        if self._connected:
            pairs = bool(self.overview.reconciliations)
            yield Key(
                "z",
                Press.undo,
                partial(undoing.undo, self),
                Does.undo,
                bool(self.undos),
                writes=True,
                otherwise=Framing.nothing_to_undo,
            )
            yield Key(
                "x",
                Press.cancel_job,
                partial(jobs.cancel, self),
                Does.cancel_job,
                bool(self.jobs),
                writes=True,
                otherwise=Framing.no_job,
            )
            yield Key("/,F", Press.find, partial(finding.find, self), Does.find)
            yield Key("u", Press.pull, partial(pulling.pull, self), Does.pull, writes=True)
            yield Key("e", Press.export, partial(exporting.report, self), Does.export_report, pairs)
            yield Key("?", Press.help, self._help)
        for tab in Tab:
            help = Does.panels if tab is Tab.OVERVIEW else None
            yield Key(str(tab.value), Press.open, partial(self.go_to, Place(tab)), help, hinted=False, sign="1–8")
        yield Key("escape", Press.back, self.go_back, Does.back, hinted=False)
        yield Key("q", Press.quit, partial(self._leave, None), Does.quit)

    async def _help(self) -> None:
        await show_help(self, self.panel, self._allowed(self.panel.keys()), self._allowed(self._own_keys()))

    def _allowed(self, keys: Iterator[Key]) -> list[Key]:
        return [key for key in keys if not (key.writes and self.read_only)]

    def _panel_keys(self) -> list[Key]:
        keys = self._allowed(self.panel.keys()) if self._connected else []
        return keys if self.panel.is_typing else keys + self._allowed(self._own_keys())

    def press(self, name: str) -> None:
        if not self.in_front.take(name):
            name = unicodedata.normalize("NFKC", name)  # an input method for Chinese gives ？ for ?
            keys = self._allowed(self.dialogs[-1].keys()) if self.dialogs else self._panel_keys()
            known = [key for key in keys if key.is_called(name)]
            if key := next((each for each in known if each.applies), None):
                if flow := key.run():
                    self.start(flow)
            elif known and not self.dialogs:
                self.inputs.clear()  # what follows it was meant for its dialog
                self.say(plain(known[0].otherwise(known[0].shown, known[0].label()), WARN))
        self._after_input()

    def paste(self, text: str) -> None:
        self.in_front.paste(text)
        self._after_input()

    def click(self, x: int, y: int) -> None:
        if self.dialogs or self.panel.is_typing or not self._connected:
            return
        if y:
            self.panel.click(x, y - 1)
        elif tab := next((tab for tab, end in zip(Tab, self._tab_ends, strict=False) if x < end), None):
            self.start(self.go_to(Place(tab)))
        self._after_input()

    def _after_input(self) -> None:
        if self._connected:
            self.panel.follow_cursor()
        self.note_flows()

    def draw(self, width: int, height: int) -> Picture:
        if width < _SMALLEST[0] or height < _SMALLEST[1]:
            return Picture([plain(Framing.too_small())])
        dialog = self.dialogs[-1] if self.dialogs else None
        in_front = dialog.draw(width, height - 1, lambda: self._allowed(dialog.keys())) if dialog else []
        status = line(" ", self._status(width - 2))
        if dialog and dialog.WHOLE:
            return Picture([*in_front, status])
        panel = filled(self.panel.draw(width, height - 3) if self._connected else [], height - 3)
        panel = [fitted(each, width) if each.cell_len > width else each for each in panel]  # never cut unseen
        keys = fitted(line(" ", Text() if dialog else hints(self._panel_keys(), width - 2)), width)
        keys.stylize_before(_BAR)
        return Picture([self._tabs(width), *panel, status, keys], in_front)

    def _tabs(self, width: int) -> Text:
        titles = {tab: str(panel.TITLE()) for tab, panel in self._panels.items()}
        shorter = titles | {Tab.DUPLICATES: str(Title.dupes())}
        numbers = dict.fromkeys(Tab, "") | {self._tab: titles[self._tab]}
        for brand, gap, names in ((" qsync", 3, titles), ("", 2, titles), ("", 1, shorter), ("", 2, numbers)):
            text, self._tab_ends = line((brand, f"bold {GOOD}")), []
            for tab, name in names.items():
                has_alerts = tab is Tab.ALERTS and self._connected and self.overview.alerts
                style = f"bold reverse {ACCENT}" if tab is self._tab else WARN if has_alerts else ""
                text += line(" " * (gap if text else 1), (f"{tab.value} ", QUIET), (name, style))
                text += plain("!" if has_alerts else "", WARN)
                self._tab_ends.append(text.cell_len)
            if text.cell_len <= width:
                break
        text = fitted(text, width)
        text.stylize_before(_BAR)
        return text

    def _status(self, width: int) -> Text:
        """What is said comes before the clock."""
        news, right = self._news(), plain(f"{Framing.read_only()}  " if self.read_only else "", WARN)
        if self._connected:
            scheduler = (Framing.scheduler(), GOOD) if self.overview.scheduler else (Framing.no_scheduler(), QUIET)
            clock = self.time(self.overview.now, "  %H:%M %z").removesuffix("00")
            right += line(scheduler, (clock, QUIET))
        return spread(news, right if news.cell_len + right.cell_len < width else Text(), width)

    def _news(self) -> Text:
        config_error = self.overview.config_error if self._connected else None
        if trouble := self._trouble or str(config_error or ""):
            return plain("✗ " + trouble.replace(f"{self.link.client.place.config.parent}/", "").split("\n")[0], BAD)
        if not self.settled.is_set() and monotonic() > self.working_since + PATIENCE:
            return plain(Ask.working(), ACCENT)
        if self.message:
            return self.message
        return jobs.job_line(self.jobs) if self.jobs else plain("" if self._connected else Framing.connecting(), QUIET)
