"""One strategy's windows, expected against received, and the pages behind each."""

from typing import Any, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from qsync_tui.display.parts import BAD, QUIET, WARN, Answer, line, number, plain, state
from qsync_tui.tui import flows
from qsync_tui.tui.base import Shell, titled
from qsync_tui.tui.chrome import Lines, Note
from qsync_tui.tui.dialogs import Dialog
from qsync_tui.tui.drawing import axis, legend, strip
from qsync_tui.tui.panels.subjects import SubjectPanel
from qsync_tui.tui.table import Column, Row, Table

_WHOLE = ("complete", "open", "accepted")


def _of(row: Row, what: str) -> Text:
    received, expected = row.get(f"received_{what}"), row.get(f"expected_{what}")
    if received is None or expected is None:
        return line(number(received), ("/?" if received is not None else "", QUIET))
    return line((f"{received:,}", f"bold {WARN}" if received < expected else ""), (f"/{expected:,}", QUIET))


class Windows(SubjectPanel):
    TITLE = "Windows"
    BINDINGS = [
        Binding("enter", "pages", "pages"),
        Binding("r", "rerun", "rerun"),
        Binding("R", "rerun_range", "range"),
        Binding("a", "accept", "accept gap"),
    ]

    def compose(self) -> ComposeResult:
        self.head, self.note = Lines(), Note()
        columns = [
            Column("WINDOW", 23, lambda row: self.shell.span(row["start"], row["end"])),
            Column("VERDICT", 10, lambda row: state(row["status"])),
            Column("PAGES", 7, lambda row: _of(row, "pages"), right=True),
            Column("ROWS", 13, lambda row: _of(row, "rows"), right=True),
            Column("PASSES", 6, lambda row: number(row.get("passes")), right=True, needs=100),
            Column(" SEEN AND DONE", 0, lambda row: (f" {row['reason'] or ''}", QUIET)),
        ]
        source = self.source("windows", lambda: {"name": self.subject} if self.subject else None)
        self.table = Table(columns, source, "Nothing has been pulled yet. Press u to pull.", markable=True)
        yield from (self.head, titled(self.table, "Gaps first, then the newest; received/expected"), self.note)

    def names(self) -> list[str]:
        return [entry["name"] for entry in self.shell.overview.get("strategies", [])]

    def switch_to(self, name: str) -> None:
        super().switch_to(name)
        self.table.reset()

    def open(self, **subject: Any) -> None:
        if name := subject.get("name"):
            self.switch_to(name)
            self.table.reset(subject.get("span") and "{}-{}".format(*subject["span"]))
        super().open()

    async def reload(self) -> None:
        await super().reload()
        self._draw_head()

    def on_resize(self) -> None:
        self._draw_head()

    def _draw_head(self) -> None:
        overview, width = self.shell.overview, max(self.size.width - 2, 10)
        entry = next((each for each in overview.get("strategies", []) if each["name"] == self.subject), None)
        if entry is None:
            return
        start, end = entry["origin"] or overview["timeline"][0], overview["timeline"][1]
        start, end = timeline = min(start, end - 1), end
        ruler = plain(axis(self.shell.time(start), self.shell.time(end), width), QUIET)
        if row := self.table.selected:  # shows where the selected window lies
            first, last = (
                min(max((edge - start) * width // (end - start), 0), width - 1)
                for edge in (row["start"], row["end"] - 1)
            )
            ruler.stylize("reverse", first, last + 1)
        cells = strip(entry["stretches"], entry["origin"], timeline, width)
        self.head.show(self.switcher(), line(" ", cells), line(" ", ruler), line(" ", legend()))

    def on_table_highlighted(self) -> None:
        row = self.table.selected
        unremarkable = "Proven complete: nothing odd was seen." if row and row["status"] == "complete" else ""
        not_over = "Read so far. It is read again until it has ended at the source." * bool(
            row and row["status"] == "open"
        )
        self.note.show(
            plain(row["reason"] or unremarkable or not_over, "" if row["reason"] else QUIET) if row else Text()
        )
        self._draw_head()
        self.refresh_bindings()

    def applies(self, action: str) -> bool:
        row = self.table.selected or {}
        gaps = any(each["status"] not in _WHOLE for each in self.table.chosen)
        return super().applies(action) and {"pages": "window_id" in row, "accept": gaps}.get(action, bool(self.subject))

    def _take_spans(self, *, gaps_only: bool = False) -> list[tuple[int, int]]:
        rows, self.table.marked = self.table.chosen, {}
        self.table.redraw()
        return [(row["start"], row["end"]) for row in rows if not (gaps_only and row["status"] in _WHOLE)]

    def action_rerun(self) -> None:
        self.shell.start(flows.rerun, self.subject, self._take_spans())

    def action_rerun_range(self) -> None:
        self.shell.start(flows.rerun, self.subject)

    def action_accept(self) -> None:
        self.shell.start(flows.accept_gaps, self.subject, self._take_spans(gaps_only=True))

    def action_pages(self) -> None:
        if row := self.table.selected:
            self.app.push_screen(Pages(f"{self.subject} {self.shell.span(row['start'], row['end'])}", row["window_id"]))


class Pages(Dialog[None]):
    DEFAULT_CLASSES = "whole"
    AUTO_FOCUS = "Table"
    BINDINGS = [Binding("y", "copy", "copy request"), Binding("escape,q", "leave", "back")]

    def __init__(self, heading: str, window_id: int) -> None:
        super().__init__(f"Pages of {heading}")
        self._window_id = window_id

    def controls(self) -> ComposeResult:
        shell = cast(Shell, self.app)

        async def source(**view: Any) -> Answer:
            return cast(Answer, await shell.link.call("pages", window_id=self._window_id, **view))

        def asked(row: Row) -> str:
            return "no times" if row["asked_from"] is None else shell.span(row["asked_from"], row["asked_to"])

        columns = [
            Column("PASS", 4, lambda row: row["pass"], right=True),
            Column("PAGE", 4, lambda row: row["page"], right=True),
            Column(" ASKED FOR", 0, lambda row: f" {asked(row)}"),
            Column("SIZE", 5, lambda row: row["size"], right=True),
            Column("HTTP", 5, lambda row: (row["status"] or "error", BAD if row["error"] else QUIET), right=True),
            Column("SERVED", 6, lambda row: number(row["served"]), right=True),
            Column("TOTAL", 7, lambda row: number(row["total"]), right=True),
            Column("REPEATS", 7, lambda row: number(row["repeats"], WARN), right=True),
            Column("MS", 5, lambda row: (row["milliseconds"], QUIET), right=True),
        ]
        self.table, self.note = (
            Table(columns, source, "No pages: it was a file, or `retention` has dropped them."),
            Note(),
        )
        yield from (self.table, self.note)

    def on_mount(self) -> None:
        cast(Shell, self.app).start(lambda _: self.table.reload())

    def on_table_highlighted(self) -> None:
        if row := self.table.selected:
            self.note.show(*[plain(row["error"], BAD)] * bool(row["error"]), plain(row["request"], QUIET))

    def action_copy(self) -> None:
        cast(Shell, self.app).copy((self.table.selected or {}).get("request"))
