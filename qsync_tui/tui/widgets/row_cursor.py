"""A place in a list that may be a million rows long. Only the rows around it are fetched.

The cursor keeps to its row, not to its position: if a row appears above the selected window, `r` still reruns that one.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic

from qsync_tui.api.screen_calls import InView, Row, Slice

Source = Callable[[InView], Awaitable[Slice[Row]]]


def listed(rows: Callable[[], Sequence[Row]], id_of: Callable[[Row], str]) -> Source[Row]:
    """A source for rows that the screen already has."""

    async def source(view: InView) -> Slice[Row]:
        return view.of(rows(), id_of)

    return source


class RowCursor(Generic[Row]):
    def __init__(self, source: Source[Row], id_of: Callable[[Row], str], follows_top: bool) -> None:
        """With `follows_top`, it stays on whatever row is first until it has been moved."""
        self._source = source
        self._id_of = id_of
        self._follows_top = follows_top
        self.total = 0
        self.index = 0
        self.is_starting = True  # the rows at hand are about to be replaced by another list
        self.has_just_started = False  # the last fetch brought such a list. A restart may come while it waits
        self._rows: Sequence[Row] = []
        self._offset = 0
        self._seeking: str | None = None
        self._has_moved = False
        self._restarts = 0
        self.fetching = asyncio.Lock()

    def row_at(self, index: int) -> Row | None:
        return self._rows[index - self._offset] if 0 <= index - self._offset < len(self._rows) else None

    @property
    def selected(self) -> Row | None:
        return None if self.is_starting else self.row_at(self.index)

    def lacks_rows(self, within: int) -> bool:
        edges = max(self.index - within, 0), min(self.index + within, self.total - 1)
        return bool(self.total) and any(self.row_at(edge) is None for edge in edges)

    def move_to(self, index: int) -> None:
        self.index = max(min(index, self.total - 1), 0)
        self._has_moved = True

    def restart(self, seeking: str | None) -> None:
        """The next fetch starts at the top, or at the row with that id."""
        self.is_starting = True
        self._seeking = seeking
        self._has_moved = False
        self._restarts += 1

    def clear(self) -> None:
        self._rows = []
        self.total = 0
        self.index = 0

    async def fetch(self, reach: int) -> int | None:
        """Gets `reach` rows on each side. Returns how far the selected row has shifted, or None if nothing came."""
        around = None
        for _ in range(5):  # keys may be pressed, and rows may move, while it waits for an answer
            restarts = self._restarts
            asked = self._wanted_id()
            offset = max((self._position() if around is None else around) - reach, 0)
            answer = await self._source(InView(offset, 2 * reach, asked))
            around = self._index_in(answer, offset, asked) if restarts == self._restarts else None
            if around is not None and 0 <= around - offset < max(len(answer.rows), 1):
                shift = around - self.index
                self._rows = answer.rows
                self._offset = offset
                self.total = answer.total
                self.index = around
                self.has_just_started = self.is_starting
                self.is_starting = False
                self._seeking = None
                return shift
        return None

    def _position(self) -> int:
        return 0 if self.is_starting else self.index

    def _wanted_id(self) -> str | None:
        if self.selected is None or (self._follows_top and not self._has_moved):
            return self._seeking
        return self._id_of(self.selected)

    def _index_in(self, answer: Slice[Row], offset: int, asked: str | None) -> int | None:
        """Of the same row as now, or else the same position. None where the answer doesn't say."""
        wanted = self._wanted_id()
        position = self._position()
        if same := [index for index, row in enumerate(answer.rows, offset) if self._id_of(row) == wanted]:
            return min(same, key=lambda index: abs(index - position))
        if wanted not in (asked, None):
            return None
        if wanted and answer.position is not None:
            return answer.position
        return max(min(position, answer.total - 1), 0)
