"""A table's columns. Each is as wide as what has been seen in it, and only text is ever cut."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from rich.console import Console
from rich.text import Text
from textual.strip import Strip

from qsync_tui.api.screen_calls import Row
from qsync_tui.display.pieces import QUIET, line
from qsync_tui.tui.widgets.typesetting import cut
from qsync_tui.wording.messages import Message

Sized = Callable[[int], object]  # draws itself once it is given a width
_WIDEST_TEXT = 44


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: Message | str | Sized  # a plain text is someone's field name, and keeps its case
    cell: Callable[[Row], object]  # gives what `line` takes, or a `Sized`
    right: bool = False
    least: int | None = None  # the width that it may be cut to
    fills: bool = False  # takes whatever width is left
    optional: bool = False  # left out where it would squeeze the others
    sparse: bool = False  # left out while it is empty
    mark: str = ""  # after the title

    @property
    def heading(self) -> Text | Sized:
        if callable(self.title):
            return self.title
        return line(str(self.title).upper() if isinstance(self.title, Message) else self.title, self.mark)

    def wanted(self, widest_cell: int) -> int:
        if self.fills:
            return self.least or 0
        heading = self.heading
        width = max(widest_cell, heading.cell_len if isinstance(heading, Text) else 0)
        return width if self.least is None else min(width, _WIDEST_TEXT)


class Sheet(Generic[Row]):
    """Draws rows, and remembers them: a key press mustn't lay out a whole table again."""

    def __init__(self, columns: Sequence[Column[Row]], earlier: "Sheet[Row] | None" = None) -> None:
        """Columns stay as wide as they were in the `earlier` sheet, so that scrolling doesn't shake them."""
        self._columns = columns
        self._widest: list[int] = [0] * len(columns)
        if earlier and len(earlier._widest) == len(columns):
            self._widest = earlier._widest
        self._cells: dict[int, list[Text | Sized]] = {}
        self._strips: dict[int, Strip] = {}
        self._widths: dict[int, int] = {}  # of the columns that are shown, by their places
        self._gap = 0
        self.has_headings = any(column.title for column in columns)

    def draw(self, rows: Mapping[int, Row], width: int, console: Console) -> tuple[Strip, dict[int, Strip]]:
        """The headings, and each row's line by its index."""
        for index in rows.keys() - self._cells.keys():
            self._measure(index, rows[index])
        if (layout := self._layout(width)) != (self._widths, self._gap):
            self._widths, self._gap = layout
            self._strips = {}
        for index in rows.keys() - self._strips.keys():
            self._strips[index] = Strip(self._joined(self._cells[index]).render(console)).simplify()
        heading = self._joined([column.heading for column in self._columns])
        heading.stylize_before(f"bold {QUIET}")
        return Strip(heading.render(console)), self._strips

    def _measure(self, index: int, row: Row) -> None:
        cells = (column.cell(row) for column in self._columns)
        self._cells[index] = [cell if callable(cell) else line(cell) for cell in cells]
        for place, cell in enumerate(self._cells[index]):
            if isinstance(cell, Text):
                self._widest[place] = max(self._widest[place], cell.cell_len)

    def _joined(self, cells: Sequence[Text | Sized]) -> Text:
        parts: list[Text | str] = []
        for place, width in self._widths.items():
            cell = cells[place]
            text = cut(cell(width), width) if callable(cell) else cell
            if (spare := width - text.cell_len) < 0:
                text = cut(text, width)
                spare = 0
            parts += [" " * spare, text] if self._columns[place].right else [text, " " * spare]
            parts.append(" " * self._gap)
        return Text.assemble(*parts[:-1])

    def _layout(self, width: int) -> tuple[dict[int, int], int]:
        widths = self._wanted_widths(width)
        gaps = len(widths) - 1
        gap = 2 if sum(widths.values()) + 2 * gaps <= width else 1
        spare = width - sum(widths.values()) - gap * gaps
        while spare < 0 and (can_give := [it for it in widths if widths[it] > (self._columns[it].least or widths[it])]):
            widths[max(can_give, key=widths.__getitem__)] -= 1
            spare += 1
        filling = [place for place in widths if self._columns[place].fills]
        for place in filling:
            widths[place] += max(spare, 0) // len(filling)
        return dict(sorted(widths.items())), gap

    def _wanted_widths(self, width: int) -> dict[int, int]:
        widths: dict[int, int] = {}
        for place, column in sorted(enumerate(self._columns), key=lambda each: each[1].optional):
            wanted = column.wanted(self._widest[place])
            is_blank = column.sparse and not self._widest[place]
            is_squeezing = column.optional and sum(widths.values()) + wanted + 2 * len(widths) > width
            if not is_blank and not is_squeezing:
                widths[place] = wanted
        return widths
