"""Values that no table maps."""

from collections.abc import Iterator
from operator import attrgetter

from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.api.ledger_calls import ListUnmapped, UnmappedRow
from qsync_tui.api.screen_calls import InView, Slice
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import when
from qsync_tui.display.pieces import QUIET, WARN, number, plain
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.flows import find_flow, map_flow
from qsync_tui.tui.panels.panel import Panel, Place, footnote, heading
from qsync_tui.tui.widgets.charts import sums
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.wording.sentences.key_sentences import About, Does, Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Col, Empty, Pane, Title


def _columns() -> list[Column[UnmappedRow]]:
    return [
        Column(Col.value(), lambda it: (visible_key(it.unmapped.value), f"bold {WARN}"), least=10),
        Column(Heading.field(), lambda it: it.unmapped.field, least=8),
        Column(Heading.strategy(), lambda it: it.strategy, least=8),
        Column(Heading.rows(), lambda it: number(it.unmapped.rows), right=True),
        Column(Heading.findings(), lambda it: number(it.explains.findings, "bold"), right=True),
        Column(Heading.amount(), lambda it: sums(it.explains.money, 40), right=True, sparse=True),
        Column(Col.first_seen(), lambda it: (when(it.unmapped.first_seen), QUIET), optional=True),
    ]


def _note(row: UnmappedRow) -> Iterator[Text]:
    yield plain(Pane.not_in_table(visible_key(row.unmapped.value), row.unmapped.table))
    yield map_flow.closest_known(row.closest)


class Unmapped(Panel):
    TITLE = Title.unmapped
    ABOUT = About.unmapped
    BINDINGS = [
        key("m", "map", Press.map, Does.map),
        key("enter", "find_rows", Press.its_rows, Does.rows_with_it),
        key("y", "copy", Press.copy, Does.copy_value),
    ]
    table: LongTable[UnmappedRow]

    def compose(self) -> ComposeResult:
        self.table = LongTable(self.desk, _columns, self._fetch, attrgetter("id"), empty=Empty.unmapped)
        yield heading(Title.no_mapping)
        yield self.table
        yield footnote(self.table, _note)

    async def _fetch(self, view: InView) -> Slice[UnmappedRow]:
        return await self.desk.call(ListUnmapped(view))

    def open(self, place: Place) -> None:
        if place.row:
            self.table.restart(place.row)

    @action(when=lambda self: self.table.selected, writes=True)
    async def action_map(self) -> None:
        entry = self.table.row.unmapped
        await map_flow.map_value(self.desk, entry.table, entry.value)

    @action(when=lambda self: self.table.selected)
    async def action_find_rows(self) -> None:
        entry = self.table.row.unmapped
        await find_flow.search(self.desk, entry.value, entry.field)

    @action(when=lambda self: self.table.selected)
    def action_copy(self) -> None:
        self.desk.copy(self.table.row.unmapped.value)
