"""What each run staged, and what operators did."""

from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.display.parts import ACCENT, BAD, GOOD, QUIET, line, number, plain, state
from qsync_tui.text import counted
from qsync_tui.times import show_duration
from qsync_tui.tui.base import Panel, titled
from qsync_tui.tui.chrome import Note
from qsync_tui.tui.drawing import sparkline
from qsync_tui.tui.table import Column, Row, Table, fitted


def _what(row: Row) -> Text:
    return line((f"{row['trigger']} ", QUIET), row["name"] or "")


def _staged(row: Row, width: int) -> Text:
    if row["kind"] != "strategy" or row["new"] is None:
        return plain(row["message"], QUIET)
    counts = [number(row["new"], GOOD), number(row["changed"], ACCENT), number(row["unchanged"])]
    return line(*(fitted(count, size, right=True) for count, size in zip(counts, (6, 8, 7), strict=True)))


class Runs(Panel):
    TITLE = "Runs"

    def compose(self) -> ComposeResult:
        columns = [
            Column("STARTED", 11, lambda row: (self.shell.time(row["started"]), QUIET)),
            Column("WHAT", 19, _what),
            Column("BY", 9, lambda row: (row["actor"], QUIET)),
            Column("RESULT", 10, lambda row: state(row["status"])),
            Column("   NEW CHANGED   SAME", 0, _staged, sized=True),
        ]
        self.table, self.note = Table(columns, self.source("runs"), "Nothing has run yet. Press u to pull."), Note()
        yield from (titled(self.table, "Runs, and what operators did"), self.note)

    def on_table_highlighted(self) -> None:
        if not (row := self.table.selected):
            return
        lines = []
        if row["name"] and row["finished"]:
            facts = [counted(row[f"{name}s"], name) for name in ("window", "request", "error") if row[f"{name}s"]]
            facts += [f"{row[name]:,} {name}" for name in ("late", "deleted") if row[name]]
            lines.append(
                line(
                    (f"run {row['id']}: ", QUIET), ", ".join([show_duration(row["finished"] - row["started"]), *facts])
                )
            )
        if row["trend"]:
            lines.append(Text("   ").join(_trend(row["trend"], name) for name in ("lag", "latency", "errors")))
        self.note.show(*lines, plain(row["message"]))


def _trend(runs: list[Row], name: str) -> Text:
    values = [run[name] or 0 for run in runs]
    latest = f"{values[-1]:.0%}" if name == "errors" else show_duration(values[-1])
    return line((f"{name} ", QUIET), sparkline(values, 12, BAD if name == "errors" else ACCENT), f" {latest}")
