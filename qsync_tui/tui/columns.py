"""A table's columns. Each is as wide as what has been seen in it, and only text is ever cut."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from rich.text import Text

from qsync_tui.api.screen import Row
from qsync_tui.display.parts import QUIET, line
from qsync_tui.messages import Message
from qsync_tui.tui.layout import fitted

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


class Sheet(Generic[Row]):
    """Draws rows, and remembers them until they change: a key press mustn't lay out a whole table again."""

    def __init__(self, columns: Callable[[], Sequence[Column[Row]]]) -> None:
        self._make_columns = columns
        self._columns: Sequence[Column[Row]] | None = None
        self._cells: dict[int, list[Text | Sized]] = {}
        self._seen: dict[int, int] = {}  # each column's widest cell. They only grow, so scrolling doesn't shake them
        self._lines: dict[int, Text] = {}
        self._layout: tuple[dict[int, int], int] = {}, 0

    @property
    def columns(self) -> Sequence[Column[Row]]:
        self._columns = self._columns or self._make_columns()
        return self._columns

    @property
    def has_headings(self) -> bool:
        return any(column.title for column in self.columns)

    def forget(self, *, widths_too: bool) -> None:
        count, self._columns, self._cells, self._lines = len(self.columns), None, {}, {}
        if widths_too or count != len(self.columns):
            self._seen = {}

    def draw(self, rows: Mapping[int, Row], width: int) -> tuple[Text, dict[int, Text]]:
        """The heading, and each row's line."""
        for index in rows.keys() - self._cells.keys():
            cells = (column.cell(rows[index]) for column in self.columns)
            self._cells[index] = [cell if callable(cell) else line(cell) for cell in cells]
            for place, cell in enumerate(self._cells[index]):
                self._seen[place] = max(self._seen.get(place, 0), cell.cell_len if isinstance(cell, Text) else 0)
        if self._layout != (layout := self._widths(width)):
            self._layout, self._lines = layout, {}
        for index in rows.keys() - self._lines.keys():
            self._lines[index] = self._joined(self._cells[index])
        heading = self._joined([column.heading for column in self.columns])
        heading.stylize_before(f"bold {QUIET}")
        return heading, self._lines

    def _joined(self, cells: Sequence[Text | Sized]) -> Text:
        widths, gap = self._layout
        return Text(" " * gap).join(
            fitted(cell(width) if callable(cell := cells[place]) else cell, width, self.columns[place].right)
            for place, width in widths.items()
        )

    def _wanted(self, place: int) -> int:
        column = self.columns[place]
        title = heading.cell_len if isinstance(heading := column.heading, Text) else 0
        seen = max(self._seen.get(place, 0), title)
        return (column.least or 0) if column.fills else seen if column.least is None else min(seen, _WIDEST_TEXT)

    def _widths(self, width: int) -> tuple[dict[int, int], int]:
        """Of the columns that are shown, by their places; and the gap between two."""
        columns = {place: it for place, it in enumerate(self.columns) if not it.sparse or self._seen.get(place)}
        widths = {place: self._wanted(place) for place, column in columns.items() if not column.optional}
        for place in (place for place, column in columns.items() if column.optional):
            if sum(widths.values()) + self._wanted(place) + 2 * len(widths) <= width:
                widths[place] = self._wanted(place)
        gap = 2 if sum(widths.values()) + 2 * (len(widths) - 1) <= width else 1
        spare = width - sum(widths.values()) - gap * (len(widths) - 1)
        while spare < 0 and (can_give := [it for it in widths if widths[it] > (columns[it].least or widths[it])]):
            widths[max(can_give, key=widths.__getitem__)] -= 1
            spare += 1
        filling = [place for place in widths if columns[place].fills]
        for place in filling:
            widths[place] += max(spare, 0) // len(filling)
        return dict(sorted(widths.items())), gap
