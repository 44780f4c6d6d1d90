"""Values that no table maps."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.text import Text

from qsync_tui.api.screen import ListUnmapped, UnmappedRow
from qsync_tui.display.parts import QUIET, WARN, line, number, plain, when
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.screen import About, Col, Does, Empty, Pane, Press, Title
from qsync_tui.text import visible_key
from qsync_tui.tui.columns import Column
from qsync_tui.tui.drawing import sums
from qsync_tui.tui.flows import finding, mapping
from qsync_tui.tui.keys import Key
from qsync_tui.tui.layout import rule
from qsync_tui.tui.panels.base import Panel, footnote
from qsync_tui.tui.shell import Place, Shell
from qsync_tui.tui.table import Table

_NOTE_LINES = 4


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


class Unmapped(Panel):
    TITLE, ABOUT = Title.unmapped, About.unmapped

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.table = Table(_columns, lambda view: shell.call(ListUnmapped(view)), lambda row: row.id)

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return [self.table]

    def open(self, place: Place) -> None:
        if place.row:
            self.table.restart(place.row)

    def draw(self, width: int, height: int) -> list[Text]:
        rows, row = (
            self.table.draw(width, height - 1 - _NOTE_LINES, (0, 1), empty=Empty.unmapped()),
            self.table.selected,
        )
        said = plain(Pane.not_in_table(visible_key(row.unmapped.value), row.unmapped.table)) if row else Text()
        note = footnote([said, mapping.closest_known(row.closest)] if row else [], width, _NOTE_LINES, self.table.place)
        return [rule(line((Title.no_mapping(), "bold")), Text(), width), *rows, *note]

    def keys(self) -> Iterator[Key]:
        shell, row = self.shell, self.table.selected
        table, field, value = (row.unmapped.table, row.unmapped.field, row.unmapped.value) if row else ("", "", "")
        yield Key("m", Press.map, partial(mapping.map_value, shell, table, value), Does.map, bool(row), writes=True)
        yield Key("enter", Press.its_rows, partial(finding.search, shell, value, field), Does.rows_with_it, bool(row))
        yield Key("y", Press.copy, partial(shell.copy, value), Does.copy_value, bool(row))
        yield from super().keys()
