"""Both duplicate rates: surplus rows for each reconciliation key, and repeats within a pass."""

from collections.abc import Iterator
from functools import partial
from operator import attrgetter

from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.api.ledger_calls import DuplicateRow, ListDuplicates
from qsync_tui.api.screen_calls import InView, Slice
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import percent
from qsync_tui.display.pieces import BAD, QUIET, WARN, line, number, plain
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.panels.panel import Panel, Place, footnote, heading
from qsync_tui.tui.widgets.charts import axis, sparkline
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.wording.sentences.key_sentences import About, Does, Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Col, Empty, Pane, Title

_TREND_WIDTH = 14


def _rate(row: DuplicateRow) -> Text:
    rate = row.surplus / (row.rows or 1)
    if rate > row.threshold:
        return plain(f"!{percent(rate)}", f"bold {BAD}")
    return plain(percent(rate), WARN if rate else QUIET)


def _counting(row: DuplicateRow) -> Text:
    if not row.role:
        return plain(Pane.in_a_pass(), QUIET)
    return plain(Pane.side_by_key(row.role, row.key) if row.key else row.role, QUIET)


class Duplicates(Panel):
    TITLE = Title.duplicates
    ABOUT = About.duplicates
    BINDINGS = [key("enter", "open_row", Press.open, Does.open_duplicates)]
    table: LongTable[DuplicateRow]

    def compose(self) -> ComposeResult:
        self.table = LongTable(self.desk, self._columns, self._fetch, attrgetter("id"), empty=Empty.windows)
        yield heading(Title.duplicate_rates)
        yield self.table
        yield footnote(self.table, self._note, lines=2)

    async def _fetch(self, view: InView) -> Slice[DuplicateRow]:
        rows = await self.desk.call(ListDuplicates(self.desk.shown))
        return view.of(sorted(rows, key=lambda row: not row.surplus), attrgetter("id"))

    def _columns(self) -> list[Column[DuplicateRow]]:
        since, end = (self.desk.time(each, "%m-%d") for each in self.desk.overview.trend_span)
        return [
            Column(Heading.name(), lambda it: it.name, least=10),
            Column(Col.counting(), _counting, least=12),
            Column(Heading.rows(), lambda it: number(it.rows), right=True),
            Column(Col.surplus(), lambda it: number(it.surplus, WARN), right=True),
            Column(Col.rate(), _rate, right=True),
            Column(partial(axis, since, end), lambda it: sparkline(it.trend, _TREND_WIDTH, least_peak=it.threshold)),
        ]

    def _note(self, row: DuplicateRow) -> Iterator[Text]:
        if row.role:
            yield plain(Pane.surplus(), QUIET)
        elif row.latest:
            keys = ", ".join(map(visible_key, row.latest.keys[:4]))
            yield plain(Pane.repeats(), QUIET)
            yield line((Pane.latest(), QUIET), self.desk.span(row.latest.start, row.latest.end), f"  {keys}")
        else:
            yield plain(Pane.no_repeats(), QUIET)

    @action(when=lambda self: self.table.selected)
    def action_open_row(self) -> None:
        row = self.table.row
        if row.role:
            self.visit(Place("reconcile", row.name, f"kind:duplicate side:{row.role}"))
        else:
            self.visit(Place("windows", row.name, row=f"{row.latest.start}-{row.latest.end}" if row.latest else None))
