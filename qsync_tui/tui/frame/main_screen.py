"""The tabs, the panel in view, the status line and the footer, with the keys that work in every panel."""

import asyncio
from collections.abc import Iterator
from functools import partial

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.widgets import ContentSwitcher, Input, Label, Tab, Tabs

from qsync_tui.display.pieces import GOOD, WARN, line, plain
from qsync_tui.tui import themes
from qsync_tui.tui.actions import HasActions, action
from qsync_tui.tui.bindings import WordedScreen, hint, key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.flows import export_flow, find_flow, job_flow, pull_flow, set_up_flow, undo_flow
from qsync_tui.tui.frame.help_page import HelpPage
from qsync_tui.tui.frame.palette import Command, Palette
from qsync_tui.tui.frame.status_line import StatusLine
from qsync_tui.tui.panels.alerts_panel import Alerts
from qsync_tui.tui.panels.bridge_panel import Bridges
from qsync_tui.tui.panels.duplicates_panel import Duplicates
from qsync_tui.tui.panels.overview.overview_panel import Overview
from qsync_tui.tui.panels.panel import Panel, Place
from qsync_tui.tui.panels.reconcile.reconcile_panel import Reconcile
from qsync_tui.tui.panels.runs_panel import Runs
from qsync_tui.tui.panels.unmapped_panel import Unmapped
from qsync_tui.tui.panels.windows_panel import Windows
from qsync_tui.tui.widgets.key_hints import KeyHints
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.key_sentences import Does, Press
from qsync_tui.wording.sentences.screen_sentences import Framing, Title

# By their ids, in the order of their tabs.
PANELS: dict[str, type[Panel]] = {
    "overview": Overview,
    "reconcile": Reconcile,
    "windows": Windows,
    "duplicates": Duplicates,
    "unmapped": Unmapped,
    "runs": Runs,
    "alerts": Alerts,
    "bridge": Bridges,
}
_REFUSALS = {"undo": Framing.nothing_to_undo, "cancel_job": Framing.no_job}


class _Tabs(Tabs, can_focus=False):
    pass


class _Switcher(ContentSwitcher):
    BLANK = True  # Textual then needn't draw what its children cover


class MainScreen(HasActions, WordedScreen[None]):
    BLANK = True
    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-too-narrow"), (50, "-narrow"), (104, "-roomy"), (140, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-too-low"), (14, "-low"), (33, "-tall")]
    BINDINGS = [
        key("z", "undo", Press.undo, Does.undo),
        key("x", "cancel_job", Press.cancel_job, Does.cancel_job),
        key("/,F", "find", Press.find, Does.find),
        key("u", "pull", Press.pull, Does.pull),
        key("plus", "add", Press.add, Does.add, sign="+", show=False),
        key("e", "export_any", Press.export, Does.export_report),
        key("ctrl+p", "palette", Press.palette, Does.palette),
        key("T", "theme", Press.theme, Does.theme, show=False),
        *(
            key(str(number), f"open('{id}')", panel.TITLE, Does.panels, show=False)
            for number, (id, panel) in enumerate(PANELS.items(), 1)
        ),
        key("escape", "leave_panel", Press.back, Does.back, show=False),
        key("?", "help", Press.help),
        key("q", "quit", Press.quit, Does.quit),
    ]

    def __init__(self, desk: Desk, opens_at: str) -> None:
        super().__init__()
        self.desk = desk
        self._opens_at = opens_at
        self._switcher = _Switcher(id="panels")
        self._footers = _Switcher(id="footers")  # one for each panel, since making one takes 50 ms
        self._panels: dict[str, Panel] = {}  # each is made when it is first opened
        self._mounting = asyncio.Lock()
        self._came_from = "overview"
        self._reconciliation = ""  # the one that its findings or its bridge last showed
        self._is_stale = False

    def compose(self) -> ComposeResult:
        with HorizontalGroup(id="top"):
            yield Label(plain("qsync", f"bold {GOOD}"), id="brand")
            yield _Tabs(*(Tab(self._tab_label(id), id=id) for id in PANELS))
        yield self._switcher
        yield StatusLine(self.desk)
        yield self._footers
        yield Label(plain(Framing.too_small()), id="too-small")

    def on_mount(self) -> None:
        self.desk.reload_panel = self._reload_panel
        # At once, because any message that this screen gets while it is behind a dialog repaints all of it.
        self.desk.changed.subscribe(self, lambda _: self._show_news(), immediate=True)
        self.desk.start(self._connect)

    async def _connect(self) -> None:
        """Keys that are typed meanwhile wait for the first panel."""
        try:
            await (self.desk.update() if self.desk.has_config else self._show_new(await set_up_flow.guide(self.desk)))
        finally:
            self.desk.in_background(self, self.desk.watch)
            self.desk.in_background(self, self.desk.keep_current)
            if not self.desk.has_config:  # the operator has left the first step
                self.app.exit()

    async def _show_new(self, reconciliation: str | None) -> None:
        if reconciliation:
            await self._go_to(Place("reconcile", reconciliation))

    # The panels

    @property
    def panel(self) -> Panel:
        return self._panels[self._switcher.current or ""]

    async def _reload_panel(self) -> None:
        """Behind a dialog the panel stands still, because Textual sends the whole screen for any change there."""
        self._is_stale = not self.is_active
        if self.is_active:
            await (self.panel.reload() if self._switcher.current else self._go_to(Place(self._opens_at)))

    def on_screen_resume(self) -> None:
        self.desk.changed.publish(None)
        if self._is_stale:
            self.desk.in_background(self, self._reload_panel)

    async def _go_to(self, place: Place) -> None:
        async with self._mounting:
            if place.panel not in self._panels:
                self._panels[place.panel] = PANELS[place.panel](self.desk)
                await self._switcher.add_content(self._panels[place.panel], id=place.panel)
                await self._footers.add_content(KeyHints(), id=place.panel)
        self._keep_reconciliation(self._panels[place.panel])
        self._came_from = (place.name and self._switcher.current) or "overview"
        self._switcher.current = place.panel
        self._footers.current = place.panel
        with self.prevent(Tabs.TabActivated):
            self.query_one(Tabs).active = place.panel
        self.panel.open(place)
        self.panel.take_focus()
        self.panel.redraw()
        await self.wait_for_refresh()  # how far the next key scrolls depends on what fits
        if self.panel.table.selected is None:
            await self.panel.reload()
        else:  # what it showed before will do for a moment, and keys needn't wait
            self.desk.in_background(self.panel, self.panel.reload)

    def _keep_reconciliation(self, opening: Panel) -> None:
        """The findings and the bridge are two views of one reconciliation, so each opens on the other's choice."""
        if self._switcher.current and isinstance(self.panel, Reconcile | Bridges):
            self._reconciliation = self.panel.subject
        if isinstance(opening, Reconcile | Bridges) and self._reconciliation not in ("", opening.subject):
            opening.switch_to(self._reconciliation)

    def on_panel_visit(self, event: Panel.Visit) -> None:
        self.desk.start(partial(self._go_to, event.place))

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        if self._switcher.current not in (event.tab.id, None):
            self.action_open(event.tab.id or "")

    def _tab_label(self, id: str) -> Text:
        is_short = id == "duplicates" and self.has_class("-narrow")
        title = Title.dupes() if is_short else PANELS[id].TITLE()
        has_alerts = id == "alerts" and self.desk.is_connected and self.desk.overview.alerts
        return line(f"{list(PANELS).index(id) + 1} ", title, ("!" if has_alerts else "", f"bold {WARN}"))

    def _show_news(self) -> None:
        if not self.is_active:
            return
        for tab in self.query(Tab):
            if (label := self._tab_label(tab.id or "")).plain != tab.label_text:
                tab.label = label
        if self._switcher.current:
            self.panel.redraw()

    def on_resize(self) -> None:
        self.call_later(self._show_news)

    # Keys that don't apply

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if not self._switcher.current or isinstance(self.focused, Input):
            return action == "quit"
        return super().check_action(action, parameters)

    async def on_key(self, event: events.Key) -> None:
        if not self._switcher.current or isinstance(self.focused, Input):
            return
        bindings = [*self.panel.offered_bindings(self.desk), *self.offered_bindings(self.desk)]
        binding = next((each for each in bindings if each.key == event.key), None)
        if binding and event.key not in self.active_bindings:
            self._refuse(binding)

    def _refuse(self, binding: Binding) -> None:
        self.desk.gate.drop_keys()
        why = _REFUSALS.get(binding.action, Framing.not_here)
        self.desk.say(plain(why(self.app.get_key_display(binding), Message(binding.description)), WARN))

    # The palette

    def action_palette(self) -> None:
        self.app.push_screen(Palette(self._commands(), self.desk.gate.drop_keys))

    def _commands(self) -> Iterator[Command]:
        """This panel's actions, those of the whole screen, and then the other panels'."""
        active = {each.binding.action for each in self.active_bindings.values()}
        for owner in (self.panel, self):
            for binding in owner.offered_bindings(self.desk):
                if binding.action in active:
                    yield Command(binding, partial(owner.run_action, binding.action), applies=True)
                else:
                    yield Command(binding, partial(self._refuse, binding))
        for id, panel in PANELS.items():
            for binding in panel.offered_bindings(self.desk):
                yield Command(binding, partial(self._point_to, id, binding), panel=panel.TITLE())

    def _point_to(self, id: str, binding: Binding) -> None:
        """Opens another panel and shows the action's key. It isn't run, since the operator hasn't seen its row yet."""
        self.desk.gate.drop_keys()
        self.action_open(id)
        self.desk.say(hint(self.app.get_key_display(binding), Message(binding.tooltip or binding.description)))

    # Actions

    @action()
    async def action_open(self, id: str) -> None:
        await self._go_to(Place(id))

    def action_leave_panel(self) -> None:
        self.action_open(self._came_from)

    @action(when=lambda self: self.desk.undos, writes=True)
    async def action_undo(self) -> None:
        await undo_flow.undo(self.desk)

    @action(when=lambda self: self.desk.jobs, writes=True)
    async def action_cancel_job(self) -> None:
        await job_flow.cancel(self.desk)

    @action()
    async def action_find(self) -> None:
        await find_flow.find(self.desk)

    @action(writes=True)
    async def action_pull(self) -> None:
        await pull_flow.pull(self.desk)

    @action(when=lambda self: self.desk.writer, writes=True)
    async def action_add(self) -> None:
        await self._show_new(await set_up_flow.add(self.desk))

    @action(when=lambda self: self.desk.overview.reconciliations)
    async def action_export_any(self) -> None:
        await export_flow.export_report(self.desk)

    @action()
    async def action_help(self) -> None:
        await self.desk.ask(HelpPage(self.panel, self.offered_bindings(self.desk)))

    def action_theme(self) -> None:
        theme = themes.LIGHT if self.app.current_theme.dark else themes.DARK
        self.app.theme = theme.name
        try:
            themes.remember(theme)
        except OSError as error:
            self.desk.say(plain(General.cant_write(error.filename, error.strerror), WARN))

    def action_quit(self) -> None:
        self.app.exit()
