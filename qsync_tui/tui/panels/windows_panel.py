"""One strategy's windows, expected against received, and the pages behind each."""

from collections.abc import Iterator
from operator import attrgetter

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.api.kinds import Status
from qsync_tui.api.ledger_calls import ListPages, ListWindows, PageRow, WindowRow
from qsync_tui.api.screen_calls import InView, Slice
from qsync_tui.display.pieces import BAD, QUIET, WARN, line, number, plain, state
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.full_page import TablePage
from qsync_tui.tui.flows import accept_flow, pull_flow
from qsync_tui.tui.panels.panel import SWITCH, Place, SubjectPanel, footnote
from qsync_tui.tui.widgets.charts import axis, legend, strip
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.tui.widgets.typesetting import rule
from qsync_tui.wording.sentences.key_sentences import About, Does, Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Card, Col, Empty, Pane, Title

_WHOLE = (Status.COMPLETE, Status.OPEN, Status.ACCEPTED)


def _of(received: int | None, expected: int | None) -> Text:
    if received is None:
        return number(None)
    if expected is None:
        return line(number(received), ("/?", QUIET))
    return line((f"{received:,}", f"bold {WARN}" if received < expected else ""), (f"/{expected:,}", QUIET))


def _note(row: WindowRow) -> Iterator[Text]:
    if row.said:
        yield plain(row.said)
    elif usual := {Status.COMPLETE: Pane.proven, Status.OPEN: Pane.not_over}.get(row.status):
        yield plain(usual(), QUIET)


class Windows(SubjectPanel):
    TITLE = Title.windows
    ABOUT = About.windows
    BINDINGS = [
        key("enter", "pages", Press.pages, Does.pages),
        key("r", "rerun", Press.rerun, Does.rerun_windows),
        key("R", "rerun_range", Press.range, Does.rerun_range),
        key("a", "accept", Press.accept, Does.accept_gaps),
        *SWITCH,
        key("space", "mark", Press.mark, Does.mark_windows),
        key("escape", "unmark", Press.back),
    ]
    table: LongTable[WindowRow]

    def compose(self) -> ComposeResult:
        self.table = LongTable(self.desk, self._columns, self._fetch, attrgetter("id"), empty=self._why_none)
        yield Readout(self._heading)
        yield Readout(self._coverage, classes="inset")
        yield self.table
        yield footnote(self.table, _note)

    def more_help(self) -> Iterator[RenderableType]:
        yield from ("", legend())

    def names(self) -> list[str]:
        return [each.status.name for each in self.desk.overview.strategies]

    def open(self, place: Place) -> None:
        with_gaps = (each.status.name for each in self.desk.overview.strategies if each.open_gaps)
        if place.name:
            self.switch_to(place.name)
            self.table.restart(place.row)
        elif not self._chosen and (name := next(with_gaps, None)):
            self.switch_to(name)

    async def _fetch(self, view: InView) -> Slice[WindowRow]:
        return await self.desk.call(ListWindows(self.subject, view)) if self.subject else Slice(0, [])

    def _why_none(self) -> object:
        return Empty.windows() if self.subject else Empty.strategies()

    def _columns(self) -> list[Column[WindowRow]]:
        return [
            Column(Col.window(), lambda it: self.desk.span(it.start, it.end)),
            Column(Heading.status(), lambda it: state(it.status)),
            Column(Col.pages(), lambda it: _of(it.received_pages, it.expected_pages), right=True),
            Column(Heading.rows(), lambda it: _of(it.received_rows, it.expected_rows), right=True),
            Column(Col.passes(), lambda it: number(it.passes), right=True, optional=True),
            Column(Col.seen_and_done(), lambda it: (it.said, QUIET), least=14, fills=True, optional=True),
        ]

    def _heading(self, width: int) -> Iterator[Text]:
        marks = plain(Card.marked(len(self.table.marked)), f"bold {WARN}") if self.table.marked else Text()
        yield rule(self.switcher(width - marks.cell_len - 8), marks, width)

    def _coverage(self, width: int) -> list[Text]:
        overview = self.desk.overview
        if not (view := next((each for each in overview.strategies if each.status.name == self.subject), None)):
            return []
        end = overview.timeline[1]
        start = min(view.origin or overview.timeline[0], end - 1)

        def cell_of(time: int) -> int:
            return min(max((time - start) * width // (end - start), 0), width - 1)

        ruler = plain(axis(self.desk.time(start), self.desk.time(end), width), QUIET)
        if row := self.table.selected:  # shows where the selected window lies
            ruler.stylize("reverse", cell_of(row.start), cell_of(row.end - 1) + 1)
        return [strip(view.stretches, view.origin, (start, end), width), ruler, legend()]

    @action(when=lambda self: self.table.selected and self.table.selected.window_id)
    async def action_pages(self) -> None:
        await self.desk.ask(RequestsPage(self.desk, self.subject, self.table.row))

    @action(when=lambda self: self.subject, writes=True)
    async def action_rerun(self) -> None:
        if await pull_flow.rerun(self.desk, self.subject, [(row.start, row.end) for row in self.table.chosen]):
            self.action_unmark()

    @action(when=lambda self: self.subject, writes=True)
    async def action_rerun_range(self) -> None:
        await pull_flow.rerun(self.desk, self.subject)

    def _chosen_gaps(self) -> list[tuple[int, int]]:
        return [(row.start, row.end) for row in self.table.chosen if row.status not in _WHOLE]

    @action(when=lambda self: self._chosen_gaps(), writes=True)
    async def action_accept(self) -> None:
        if await accept_flow.accept_gaps(self.desk, self.subject, self._chosen_gaps()):
            self.action_unmark()

    @action(when=lambda self: self.table.selected, writes=True)
    def action_mark(self) -> None:
        self.table.mark()

    @action(when=lambda self: self.table.marked)
    def action_unmark(self) -> None:
        self.table.mark_all(False)


class RequestsPage(TablePage[None, PageRow]):
    """Each request that read one window."""

    BINDINGS = [key("y", "copy", Press.copy_request)]

    def __init__(self, desk: Desk, strategy: str, window: WindowRow) -> None:
        async def fetch(view: InView) -> Slice[PageRow]:
            return await desk.call(ListPages(window.window_id or 0, view))

        table = LongTable(desk, self._columns, fetch, attrgetter("id"), empty=Empty.pages)
        super().__init__(desk, Title.pages(strategy, desk.span(window.start, window.end)), table)

    def compose_body(self) -> ComposeResult:
        yield self.table
        yield footnote(self.table, lambda row: [plain(row.said, BAD), plain(row.request, QUIET)])

    def _columns(self) -> list[Column[PageRow]]:
        def asked(row: PageRow) -> str:
            if row.asked_from is None or row.asked_to is None:
                return "–"
            return self.desk.span(row.asked_from, row.asked_to)

        def status(row: PageRow) -> Text:
            return plain(row.status or "✗", BAD) if row.said else plain(row.status, QUIET)

        return [
            Column(Col.read_pass(), lambda it: it.read_pass, right=True),
            Column(Col.page(), lambda it: it.page, right=True),
            Column(Col.asked_for(), asked, least=12),
            Column(Col.size(), lambda it: it.size, right=True, optional=True),
            Column("HTTP", status, right=True),
            Column(Col.served(), lambda it: number(it.served), right=True),
            Column(Col.total(), lambda it: number(it.total), right=True),
            Column(Col.repeats(), lambda it: number(it.repeats, WARN), right=True),
            Column(Col.milliseconds(), lambda it: (it.milliseconds, QUIET), right=True, optional=True),
        ]

    @action(when=lambda self: self.table.selected and self.table.selected.request)
    def action_copy(self) -> None:
        self.desk.copy(self.table.row.request or "")
