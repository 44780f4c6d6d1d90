"""A table that fetches only the rows around its view, and keeps its selection by identity."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.message import Message

from qsync_tui.display.parts import ACCENT, QUIET, WARN, line
from qsync_tui.errors import QsyncError
from qsync_tui.tui.canvas import Canvas

Row = dict[str, Any]
Source = Callable[..., Awaitable[dict[str, Any]]]  # takes offset, most and selected; gives total, rows and position

_GUTTER = 2
_LONGEST_CELL = 400  # characters; more than any column shows


@dataclass(frozen=True)
class Column:
    title: str | Callable[[int], str]
    width: int  # 0 takes a share of what is left
    cell: Callable[..., object]  # takes the row, and with `sized` the width too
    right: bool = False
    sized: bool = False
    needs: int = 0  # left out of a table narrower than this


def listed(rows: Callable[[], Sequence[Row]]) -> Source:
    """A source for rows that the screen already has."""

    async def source(offset: int, most: int, selected: object) -> dict[str, Any]:
        held = rows()
        position = next((index for index, row in enumerate(held) if row["id"] == selected), None)
        return {"total": len(held), "rows": held[offset : offset + most], "position": position}

    return source


def fitted(content: object, width: int, right: bool = False) -> Text:
    text = line(content)[:_LONGEST_CELL]
    text.truncate(width, overflow="ellipsis")
    text.align("right" if right else "left", width)
    return text


class Table(Canvas, can_focus=True):
    BINDINGS = [
        Binding("down,j", "move(1)", "down", show=False),
        Binding("up,k", "move(-1)", "up", show=False),
        Binding("pagedown,ctrl+f", "page(1)", "page down", show=False),
        Binding("pageup,ctrl+b", "page(-1)", "page up", show=False),
        Binding("home", "move(-1000000000000)", "first row", show=False),
        Binding("end,G", "move(1000000000000)", "last row", show=False),
        Binding("space", "mark", "mark"),
    ]

    class Highlighted(Message):
        def __init__(self, table: "Table") -> None:
            super().__init__()
            self.table = table

    def __init__(
        self,
        columns: Sequence[Column],
        source: Source,
        empty: str = "",
        *,
        markable: bool = False,
        id: str | None = None,
    ) -> None:
        super().__init__(id=id)
        self.columns, self.source, self.empty, self.markable = columns, source, empty, markable
        self.total = self.cursor = 0
        self.marked: dict[object, Row] = {}
        self._top = self._offset = 0
        self._rows: Sequence[Row] = []
        self._loading = asyncio.Lock()
        self._loaded = False
        self._generation = 0
        self._seeking: object = None

    @property
    def selected(self) -> Row | None:
        return self._row_at(self.cursor)

    @property
    def chosen(self) -> list[Row]:
        """The marked rows, or else the selected one."""
        return list(self.marked.values()) or list(filter(None, [self.selected]))

    @property
    def _heading_lines(self) -> int:
        return int(any(column.title for column in self.columns))

    @property
    def _height(self) -> int:
        return max(self.size.height - self._heading_lines, 1)

    def _row_at(self, index: int) -> Row | None:
        return self._rows[index - self._offset] if 0 <= index - self._offset < len(self._rows) else None

    def reset(self, seeking: object = None) -> None:
        """For a change of subject. `seeking` is the id of the row to select once it is loaded."""
        self._rows, self.marked, self._loaded, self._seeking = [], {}, False, seeking
        self.total = self.cursor = self._top = self._offset = 0
        self._generation += 1

    async def reload(self) -> None:
        async with self._loading:
            around = self.cursor
            for _ in range(5):
                generation, asked, reach = self._generation, self._identity(), 2 * max(self._height, 20)
                offset = max(around - reach, 0)
                answer = await self.source(offset=offset, most=2 * reach, selected=asked)
                identity = self._identity()  # keys may have been pressed meanwhile
                found = next((i for i, row in enumerate(answer["rows"], offset) if row["id"] == identity), None)
                if generation != self._generation or (found is None and identity != asked):
                    around = self.cursor
                elif found is None and answer["position"] is not None:
                    around = answer["position"]
                else:
                    around = max(min(self.cursor, answer["total"] - 1), 0) if found is None else found
                    if 0 <= around - offset < max(len(answer["rows"]), 1):
                        return self._show(answer, offset, around)
        return None

    def _identity(self) -> object:
        return self.selected["id"] if self.selected else self._seeking

    def _show(self, answer: dict[str, Any], offset: int, cursor: int) -> None:
        before = self.selected
        self._top += cursor - self.cursor if self._top else 0  # the selected row stays where it is on the screen
        self._rows, self._offset, self.total, self.cursor = answer["rows"], offset, answer["total"], cursor
        self._loaded, self._seeking = True, None
        self.redraw()
        if self.selected != before or before is None:
            self.post_message(self.Highlighted(self))

    def action_move(self, by: int) -> None:
        self.cursor = max(min(self.cursor + by, self.total - 1), 0)
        self.redraw()
        self.post_message(self.Highlighted(self))
        self._load_if_short()

    def _load_if_short(self) -> None:
        edges = (max(self._top - 5, 0), min(self._top + self._height + 5, self.total - 1))
        if self.total and not all(map(self._row_at, edges)):
            self.run_worker(self._reload_quietly(), exclusive=self.selected is None)

    async def _reload_quietly(self) -> None:
        with suppress(QsyncError):  # the status line reports a lost engine
            await self.reload()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * self._height)

    def action_mark(self) -> None:
        if row := self.selected:
            if self.marked.pop(row["id"], None) is None:
                self.marked[row["id"]] = row
            self.action_move(1)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "mark" or self.markable

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y >= self._heading_lines:
            self.action_move(self._top + offset.y - self._heading_lines - self.cursor)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-3)

    def on_resize(self) -> None:
        self.redraw()
        self._load_if_short()

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw()

    def redraw(self) -> None:
        self._top = max(min(self._top, self.cursor, self.total - self._height), self.cursor - self._height + 1, 0)
        self.paint(self._drawn())
        if self.styles.border_top[0]:
            marks = f"{len(self.marked):,} marked  " if self.marked else ""
            place = f"{self.cursor + 1:,}/{self.total:,}" if self.total > self._height else ""
            if self.border_subtitle != (subtitle := (marks + place).strip() or None):
                self.border_subtitle = subtitle

    def _drawn(self) -> list[Text]:
        width = self.size.width
        columns = [column for column in self.columns if column.needs <= width]
        spare = width - _GUTTER - sum(column.width + 1 for column in columns) + 1
        share = max(spare // (sum(not column.width for column in columns) or 1), 4)
        sized = [(column, column.width or share) for column in columns]
        titles = (fitted(c.title(w) if callable(c.title) else c.title, w, c.right) for c, w in sized)
        lines = [Text.assemble("  ", Text(" ").join(titles), style=f"bold {QUIET}")] * self._heading_lines
        if not self.total:
            message = Text(self.empty if self._loaded else "", QUIET).wrap(self.app.console, max(width - 4, 10))
            return [*lines, *(Text("  ") + part for part in message)]
        for index in range(self._top, min(self._top + self._height, self.total)):
            row, current = self._row_at(index), index == self.cursor
            cells = [fitted(c.cell(row, w) if c.sized else c.cell(row), w, c.right) for c, w in sized] if row else []
            pointer = (
                ("▸" if self.has_focus else "›", f"bold {ACCENT}" if self.has_focus else QUIET) if current else " "
            )
            text = Text.assemble(
                pointer, ("●", WARN) if row and row["id"] in self.marked else " ", Text(" ").join(cells)
            )
            if current and self.has_focus:
                text.align("left", width)
                text.stylize("on #25324a")
            lines.append(text)
        return lines
