"""The rows of a web page's tables, gathered from the parser's events.

Exports leave tags unclosed and go on after </html>. A tree would put such rows inside cells, or lose them.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.grid import Merge
from qsync_tui.grammars.amounts import read_number

_INDENT = re.compile(r"(?<![ \t])[ \t]*+[\r\n][ \t\r\n]*")
_BREAK = "\u2028"  # stands for <br> while the line ends of the markup are taken out


class Placed(NamedTuple):
    line: int
    cells: dict[int, str]  # by place
    merges: list[Merge]  # that begin on it


@dataclass(slots=True)
class _Cell:
    across: int
    down: int
    number: str = ""  # what Excel saved beside the text that it showed
    pieces: list[str] = field(default_factory=list)

    def text(self) -> str:
        text = " ".join(filter(None, _INDENT.split("".join(self.pieces))))
        if self.number and (exact := read_number(self.number)) and (shown := read_number(text)) is not None:
            return self.number if 0 < abs(exact - shown) < 1 else text
        return "" if text.isspace() else text.replace(_BREAK, "\n")


@dataclass
class _Table:
    row: list[_Cell] = field(default_factory=list)  # the latest
    in_row: bool = False
    implied: bool = False  # the row had no <tr>
    width: int = 0  # of the row before
    cell: _Cell | None = None
    cells: int = 0
    covered: dict[int, int] = field(default_factory=dict)  # by place, the rows that a cell above still takes up


class Page:
    """A target for lxml's parser. All tables are one: reports give the header and each page a table of their own."""

    def __init__(self) -> None:
        self._open = [_Table()]
        self._rows: list[tuple[_Table, list[_Cell]]] = []
        self._hidden = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        table, self._hidden = self._open[-1], tag in ("script", "style")
        if tag == "table":
            self._open.append(_Table())
        elif tag == "br":
            self.data(_BREAK)
        elif tag == "tr":
            self._start_row(table, implied=False)
        elif tag in ("td", "th"):
            # The parser drops a </tr> that had no <tr>, so such a row ends at the width of the one before.
            if not table.in_row or (table.implied and len(table.row) == table.width):
                self._start_row(table, implied=True)
            table.cell = _Cell(
                min(count(attributes, "colspan") or 1, file_limits.COLUMNS),
                count(attributes, "rowspan"),
                attributes.get("x:num", ""),
            )
            table.row.append(table.cell)
            table.cells += 1

    def _start_row(self, table: _Table, implied: bool) -> None:
        table.width, table.row, table.cell = len(table.row), [], None
        table.in_row = True
        table.implied = implied
        self._rows.append((table, table.row))

    def end(self, tag: str) -> None:
        table, self._hidden = self._open[-1], False
        if tag in ("td", "th", "tr"):
            table.in_row, table.cell = table.in_row and tag != "tr", None
        elif tag == "table" and len(self._open) > 1:
            self._open.pop()
            if table.cells == 1 and (outer := self._open[-1].cell) and len(self._rows[-1][1]) == 1:
                outer.pieces += self._rows.pop()[1][0].pieces  # it only lays out one value

    def data(self, text: str) -> None:
        if (cell := self._open[-1].cell) and not self._hidden:
            cell.pieces.append(text)

    def close(self) -> Iterator[Placed]:
        for line, (table, row) in enumerate(self._rows, 1):
            above, table.covered = table.covered, {at: rows - 1 for at, rows in table.covered.items() if rows > 1}
            cells, merges, place = {}, [], 0
            for cell in row:
                while place in above:
                    place += 1
                cells[place] = cell.text()
                if cell.down > 1:
                    table.covered |= dict.fromkeys(range(place, place + cell.across), cell.down - 1)
                    merges.append(Merge(place, line, line + cell.down - 1))
                place += cell.across
            yield Placed(line, cells, merges)


def count(attributes: Mapping[str, str], name: str) -> int:
    text = attributes.get(name, "").strip()
    return int(text[:9]) if text.isdecimal() else 0
