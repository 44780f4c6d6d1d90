"""A dialog that takes the whole screen, and has actions of its own."""

from functools import partial
from typing import Generic

from textual.app import ComposeResult

from qsync_tui.api.screen_calls import Row
from qsync_tui.tui.actions import HasActions
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Dialog, Parts
from qsync_tui.tui.frame.palette import Command, Palette
from qsync_tui.tui.frame.status_line import StatusLine
from qsync_tui.tui.gate import Answer
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.wording.sentences.key_sentences import Press


class Page(HasActions, Dialog[Answer]):
    BLANK = True
    AUTO_FOCUS = "#box"
    BINDINGS = [key("escape,q", "dismiss", Press.back), key("ctrl+p", "palette", Press.palette, show=False)]

    def __init__(self, desk: Desk, heading: object, parts: Parts = ()) -> None:
        super().__init__(heading, parts)
        self.desk = desk

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield StatusLine(self.desk)

    def action_palette(self) -> None:
        active = {each.binding.action for each in self.active_bindings.values()}
        bindings = [each for each in self.offered_bindings(self.desk) if each.action in active]
        commands = [Command(each, partial(self.run_action, each.action), applies=True) for each in bindings]
        self.app.push_screen(Palette(commands, self.desk.gate.drop_keys))


class TablePage(Page[Answer], Generic[Answer, Row]):
    AUTO_FOCUS = "LongTable"

    def __init__(self, desk: Desk, heading: object, table: LongTable[Row]) -> None:
        super().__init__(desk, heading)
        self.table = table

    def on_mount(self) -> None:
        self.query_one("#box").can_focus = False
        self.desk.start(self.table.reload)

    def on_long_table_changed(self) -> None:
        for readout in self.query(Readout):
            readout.redraw()
        self.refresh_bindings()
