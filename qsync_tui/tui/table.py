"""A table that fetches only the rows around its view, and keeps its selection by identity."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Generic

from rich.text import Text

from qsync_tui.api.screen import InView, Row, Slice
from qsync_tui.display.parts import ACCENT, QUIET, WARN, line, plain
from qsync_tui.display.sentences.screen import Does, Press
from qsync_tui.messages import Message
from qsync_tui.tui.columns import Column, Sheet
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.layout import filled, fitted, wrapped

Source = Callable[[InView], Awaitable[Slice[Row]]]

_GUTTER = 2
_SELECTED = "on #25324a"
_LEAST_REACH = 40  # rows fetched on each side of the cursor


def listed(rows: Callable[[], Sequence[Row]], id_of: Callable[[Row], str]) -> Source[Row]:
    """A source for rows that the screen already has."""

    async def source(view: InView) -> Slice[Row]:
        held = rows()
        position = next((index for index, row in enumerate(held) if id_of(row) == view.selected), None)
        return Slice(len(held), list(held[view.offset : view.offset + view.most]), position)

    return source


class Table(Generic[Row]):
    def __init__(
        self,
        columns: Callable[[], Sequence[Column[Row]]],
        source: Source[Row],
        id_of: Callable[[Row], str],
        *,
        follows_top: bool = False,
    ) -> None:
        """With `follows_top`, the cursor stays on whatever row is first until it has been moved."""
        self._follows_top = follows_top
        self._source, self.id_of, self._sheet = source, id_of, Sheet(columns)
        self.total = self.cursor = 0
        self.marked: dict[str, Row] = {}
        self.all_marked = self._moved = False
        self._rows: Sequence[Row] = []
        self._top = self._offset = self._generation = 0
        self._area = (range(0), range(0))  # the columns and lines of the panel that its rows take
        self._loading = asyncio.Lock()
        self._starting, self._seeking = True, ""

    @property
    def under_cursor(self) -> Row | None:
        return self._row_at(self.cursor)

    @property
    def selected(self) -> Row | None:
        """What an action takes: nothing, while the rows are about to be replaced."""
        return None if self._starting else self.under_cursor

    @property
    def chosen(self) -> list[Row]:
        """The marked rows, or else the selected one."""
        return list(self.marked.values()) or ([] if self.selected is None else [self.selected])

    @property
    def _height(self) -> int:
        return max(len(self._area[1]), 1)

    @property
    def place(self) -> Text:
        """Where the cursor is, unless every row is in view."""
        return plain(f"{self.cursor + 1:,}/{self.total:,}" if self.total > self._height else "", QUIET)

    @property
    def is_short(self) -> bool:
        """Whether rows in or near the view have yet to be fetched."""
        edges = (max(self.cursor - self._height - 5, 0), min(self.cursor + self._height + 5, self.total - 1))
        return bool(self.total) and not self._loading.locked() and any(self._row_at(edge) is None for edge in edges)

    def _row_at(self, index: int) -> Row | None:
        return self._rows[index - self._offset] if 0 <= index - self._offset < len(self._rows) else None

    def restart(self, seeking: str | None = None) -> None:
        """The next load starts at the top, or at the row with that id. The old rows show until then."""
        self._starting, self._seeking, self._moved, self.all_marked = True, seeking or "", False, False
        self._generation += 1

    def clear(self, seeking: str | None = None) -> None:
        """For a change of subject."""
        self.restart(seeking)
        self._rows, self.marked, self.total, self.cursor = [], {}, 0, 0

    def unmark(self) -> None:
        self.marked, self.all_marked = {}, False

    def _identity(self) -> str | None:
        if self.selected is None or (self._follows_top and not self._moved):
            return self._seeking or None
        return self.id_of(self.selected)

    async def reload(self) -> None:
        async with self._loading:
            around = None
            for _ in range(5):  # keys may be pressed, and rows may move, while it waits for an answer
                generation, asked, reach = self._generation, self._identity(), max(2 * self._height, _LEAST_REACH)
                cursor = 0 if self._starting else self.cursor
                offset = max((cursor if around is None else around) - reach, 0)
                answer = await self._source(InView(offset, 2 * reach, asked))
                around = self._cursor_in(answer, offset, asked) if generation == self._generation else None
                if around is not None and 0 <= around - offset < max(len(answer.rows), 1):
                    self._show(answer, offset, around)
                    return

    def _cursor_in(self, answer: Slice[Row], offset: int, asked: str | None) -> int | None:
        """On the same row as now, or else at the same place. None where the answer doesn't say."""
        identity, cursor = self._identity(), 0 if self._starting else self.cursor
        same = [index for index, row in enumerate(answer.rows, offset) if self.id_of(row) == identity]
        if same:
            return min(same, key=lambda index: abs(index - cursor))
        if identity not in (asked, None):
            return None
        return answer.position if identity and answer.position is not None else max(min(cursor, answer.total - 1), 0)

    def _show(self, answer: Slice[Row], offset: int, cursor: int) -> None:
        # The selected row stays where it is on the screen.
        self._top = 0 if self._starting or not self._top else self._top + cursor - self.cursor
        self._sheet.forget(widths_too=self._starting)
        self._rows, self._offset, self.total, self.cursor = answer.rows, offset, answer.total, cursor
        self._starting, self._seeking = False, ""

    def forget_drawing(self) -> None:
        self._sheet.forget(widths_too=False)

    def move(self, by: int) -> Flow | None:
        self.cursor, self._moved = max(min(self.cursor + by, self.total - 1), 0), True
        return self.reload() if self.total and self.selected is None else None

    def mark(self) -> Flow | None:
        self.all_marked = False
        if (row := self.selected) is not None and self.marked.pop(self.id_of(row), None) is None:
            self.marked[self.id_of(row)] = row
        return self.move(1)

    def click(self, x: int, y: int) -> bool:
        inside, index = x in self._area[0] and y in self._area[1], self._top + y - self._area[1].start
        if inside and self._row_at(index) is not None:
            self.cursor, self._moved = index, True
        return inside

    def keys(self) -> Iterator[Key]:
        def moving(by: int) -> Callable[[], Flow | None]:
            return lambda: self.move(by)

        yield Key("down,j", Press.move, moving(1), Does.move, hinted=False, sign="↓↑ j k")
        yield Key("up,k", Press.move, moving(-1), hinted=False)
        yield Key("pagedown,ctrl+f", Press.move, moving(self._height), hinted=False)
        yield Key("pageup,ctrl+b", Press.move, moving(-self._height), hinted=False)
        yield Key("home", Press.move, moving(-self.total), hinted=False)
        yield Key("end,G", Press.move, moving(self.total), hinted=False)

    def draw(
        self, width: int, height: int, at: tuple[int, int], *, focused: bool = True, empty: Message | None = None
    ) -> list[Text]:
        """`at` is its corner in the panel, for the mouse."""
        heading_lines = int(self._sheet.has_headings)
        self._area = range(at[0], at[0] + width), range(at[1] + heading_lines, at[1] + height)
        if not self.total:
            message = plain("" if self._starting else empty, QUIET)
            return filled([line("  ", each) for each in wrapped(message, width - 4)], height)
        self._top = max(min(self._top, self.cursor, self.total - self._height), self.cursor - self._height + 1, 0)
        in_view = range(self._top, min(self._top + self._height, self.total))
        rows = {index: row for index in in_view if (row := self._row_at(index)) is not None}
        heading, drawn = self._sheet.draw(rows, width - _GUTTER - 1)
        lines = [self._line(index, drawn.get(index, Text()), width, focused) for index in in_view]
        return filled([line("  ", heading)] * heading_lines + lines, height)

    def _line(self, index: int, cells: Text, width: int, focused: bool) -> Text:
        row = self._row_at(index)
        is_marked = self.all_marked or (bool(self.marked) and row is not None and self.id_of(row) in self.marked)
        pointer = " " if index != self.cursor else ("▸", f"bold {ACCENT}") if focused else ("›", QUIET)
        text = Text.assemble(pointer, ("●", WARN) if is_marked else " ", cells)
        if index == self.cursor and focused:
            text = fitted(text, width)
            text.stylize(_SELECTED)
        return text
