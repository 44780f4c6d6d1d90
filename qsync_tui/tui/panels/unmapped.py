"""Values that no table maps."""

from textual.app import ComposeResult
from textual.binding import Binding

from qsync_tui.display.parts import QUIET, WARN, line, number
from qsync_tui.text import visible_key
from qsync_tui.tui import flows
from qsync_tui.tui.base import Panel, titled
from qsync_tui.tui.chrome import Note
from qsync_tui.tui.story import search
from qsync_tui.tui.table import Column, Table


class Unmapped(Panel):
    TITLE = "Unmapped"
    BINDINGS = [Binding("m", "map", "map it"), Binding("enter", "rows", "its rows"), Binding("y", "copy", "copy")]

    def compose(self) -> ComposeResult:
        columns = [
            Column("VALUE", 0, lambda row: (visible_key(row["value"]), f"bold {WARN}")),
            Column("FIELD", 0, lambda row: row["field"]),
            Column("STRATEGY", 13, lambda row: row["strategy"]),
            Column("ROWS", 8, lambda row: number(row["rows"]), right=True),
            Column("FIRST SEEN", 12, lambda row: (self.shell.time(row["first_seen"]), QUIET), right=True),
        ]
        empty = "✓ Every value has a mapping. A strategy's `mapped` setting names the fields to watch."
        self.table, self.note = Table(columns, self.source("unmapped"), empty), Note()
        yield from (titled(self.table, "Values with no mapping"), self.note)

    def on_table_highlighted(self) -> None:
        row = self.table.selected
        heading = row and line((visible_key(row["value"]), "bold"), (" is not in the table ", QUIET), row["table"])
        self.note.show(*[heading, flows.closest_known(row["closest"])] if row and heading else [])
        self.refresh_bindings()

    def applies(self, action: str) -> bool:
        return self.table.selected is not None

    def action_map(self) -> None:
        if row := self.table.selected:
            self.shell.start(flows.map_value, row["table"], row["value"])

    def action_rows(self) -> None:
        if row := self.table.selected:
            self.shell.start(search, row["value"], row["field"])

    def action_copy(self) -> None:
        self.shell.copy((self.table.selected or {}).get("value"))
