"""Both duplicate rates: surplus rows per reconciliation key, and repeats within a pass."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from qsync_tui.display.parts import BAD, QUIET, WARN, line, number, percent, plain
from qsync_tui.text import visible_key
from qsync_tui.tui.base import Panel, titled
from qsync_tui.tui.chrome import Note
from qsync_tui.tui.drawing import axis, sparkline
from qsync_tui.tui.table import Column, Row, Table


def _rate(row: Row) -> Text:
    rate = row["surplus"] / (row["rows"] or 1)
    over = rate > row["threshold"]
    return plain("!" * over + percent(rate), f"bold {BAD}" if over else WARN if rate else QUIET)


class Duplicates(Panel):
    TITLE = "Duplicates"
    BINDINGS = [Binding("enter", "open", "open")]

    def compose(self) -> ComposeResult:
        columns = [
            Column("NAME", 13, lambda row: row["name"]),
            Column("COUNTING", 0, lambda row: (row["what"], QUIET)),
            Column("ROWS", 9, lambda row: number(row["rows"]), right=True),
            Column("SURPLUS", 7, lambda row: number(row["surplus"], WARN), right=True),
            Column("RATE", 6, _rate, right=True),
            Column(self._axis, 14, lambda row: sparkline(row["trend"], 14, least_peak=row["threshold"])),
        ]
        self.table, self.note = (
            Table(columns, self.source("duplicates"), "Nothing has been pulled yet. Press u."),
            Note(),
        )
        yield from (titled(self.table, "Duplicate rates"), self.note)

    def _axis(self, width: int) -> str:
        since, end = self.shell.overview.get("trend_span", (None, None))
        return axis(self.shell.time(since, "%m-%d"), self.shell.time(end, "%m-%d"), width)

    def on_table_highlighted(self) -> None:
        row = self.table.selected
        if row and row.get("windows"):
            latest = row["windows"][0]
            keys = ", ".join(map(visible_key, latest["repeated_keys"][:4]))
            where = line(("Latest: ", QUIET), self.shell.span(latest["start"], latest["end"]), f"  {keys}")
            self.note.show(plain("Served twice in one pass. A repeat across pages is staged only once.", QUIET), where)
        elif row and "strategy" in row:
            self.note.show(plain("No key came twice within a pass. Overlap and reruns don't count.", QUIET))
        elif row:
            self.note.show(plain("Rows beyond the first for one reconciliation key. Enter lists them.", QUIET))

    def action_open(self) -> None:
        if (row := self.table.selected) and "strategy" in row:
            latest = next(iter(row["windows"]), None)
            self.shell.go_to("windows", name=row["strategy"], span=latest and (latest["start"], latest["end"]))
        elif row:
            groups = self.shell.overview["checks"][row["reconciliation"]]["groups"]
            largest: Row = max((g for g in groups if g["kind"] == "duplicate"), key=lambda g: g["findings"], default={})
            choice = {"kind": "duplicate", "cause": largest.get("cause")}
            self.shell.go_to("reconcile", name=row["reconciliation"], choice=choice)
