"""Both duplicate rates: surplus rows for each reconciliation key, and repeats within a pass."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.text import Text

from qsync_tui.api.screen import DuplicateRow, ListDuplicates
from qsync_tui.display.parts import BAD, QUIET, WARN, line, number, percent, plain
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.screen import About, Col, Does, Empty, Pane, Press, Title
from qsync_tui.text import visible_key
from qsync_tui.tui.columns import Column
from qsync_tui.tui.drawing import axis, sparkline
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.layout import rule
from qsync_tui.tui.panels.base import Panel, footnote
from qsync_tui.tui.shell import Place, Shell, Tab
from qsync_tui.tui.table import Table, listed

_NOTE_LINES, _TREND_WIDTH = 3, 14


def _rate(row: DuplicateRow) -> Text:
    rate = row.surplus / (row.rows or 1)
    is_over = rate > row.threshold
    return plain("!" * is_over + percent(rate), f"bold {BAD}" if is_over else WARN if rate else QUIET)


class Duplicates(Panel):
    TITLE, ABOUT = Title.duplicates, About.duplicates

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._rows: list[DuplicateRow] = []
        self.table = Table(self._columns, listed(lambda: self._rows, lambda row: row.id), lambda row: row.id)

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return [self.table]

    async def reload(self) -> None:
        rows = await self.shell.call(ListDuplicates(self.shell.shown))
        self._rows = sorted(rows, key=lambda row: not row.surplus)
        await super().reload()

    def _columns(self) -> list[Column[DuplicateRow]]:
        def counting(row: DuplicateRow) -> object:
            return Pane.side_by_key(row.role, row.key) if row.role else Pane.in_a_pass(), QUIET

        since, end = (self.shell.time(each, "%m-%d") for each in self.shell.overview.trend_span)
        return [
            Column(Heading.name(), lambda it: it.name, least=10),
            Column(Col.counting(), counting, least=12),
            Column(Heading.rows(), lambda it: number(it.rows), right=True),
            Column(Col.surplus(), lambda it: number(it.surplus, WARN), right=True),
            Column(Col.rate(), _rate, right=True),
            Column(partial(axis, since, end), lambda it: sparkline(it.trend, _TREND_WIDTH, least_peak=it.threshold)),
        ]

    def draw(self, width: int, height: int) -> list[Text]:
        rows = self.table.draw(width, height - 1 - _NOTE_LINES, (0, 1), empty=Empty.windows())
        heading = rule(line((Title.duplicate_rates(), "bold")), Text(), width)
        return [heading, *rows, *footnote(list(self._note()), width, _NOTE_LINES, self.table.place)]

    def _note(self) -> Iterator[Text]:
        if row := self.table.selected:
            yield plain((Pane.surplus if row.role else Pane.repeats if row.latest else Pane.no_repeats)(), QUIET)
            if row.latest:
                keys = ", ".join(map(visible_key, row.latest.keys[:4]))
                yield line((Pane.latest(), QUIET), self.shell.span(row.latest.start, row.latest.end), f"  {keys}")

    def _open(self) -> Flow | None:
        if not (row := self.table.selected):
            return None
        if row.role:
            return self.shell.go_to(Place(Tab.RECONCILE, row.name, f"kind:duplicate side:{row.role}"))
        window = f"{row.latest.start}-{row.latest.end}" if row.latest else None
        return self.shell.go_to(Place(Tab.WINDOWS, row.name, row=window))

    def keys(self) -> Iterator[Key]:
        yield Key("enter", Press.open, self._open, Does.open_duplicates, bool(self.table.selected))
        yield from super().keys()
