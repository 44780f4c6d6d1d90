"""The table, on Textual's line API. `DataTable` would take six seconds to load 50,000 rows."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Generic

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events, on
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.scrollbar import ScrollDown, ScrollTo, ScrollUp
from textual.selection import Selection
from textual.strip import Strip

from qsync_tui.api.screen_calls import Row
from qsync_tui.display.pieces import ACCENT, QUIET, WARN, plain
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.widgets.columns import Column, Sheet
from qsync_tui.tui.widgets.row_cursor import RowCursor, Source
from qsync_tui.tui.widgets.typesetting import wrapped
from qsync_tui.wording.sentences.key_sentences import Does, Press

_BLANK = Segment(" ")
_MARK = Segment("●", Style(color=WARN))
_POINTERS = {True: Segment("▸", Style(color=ACCENT, bold=True)), False: Segment("›", Style(color=QUIET))}
_GUTTER = 2  # cells, for the pointer and the mark
_LEAST_REACH = 40  # rows fetched on each side of the cursor


class LongTable(ScrollView, Generic[Row], can_focus=True, inherit_bindings=False):
    COMPONENT_CLASSES = {"long-table--cursor"}
    BINDINGS = [
        key("down,j", "move(1)", Press.move, Does.move, show=False, sign="↓↑ j k"),
        key("up,k", "move(-1)", Press.move, show=False),
        key("pagedown,ctrl+f", "turn(1)", Press.move, show=False),
        key("pageup,ctrl+b", "turn(-1)", Press.move, show=False),
        key("home", "jump(0)", Press.move, show=False),
        key("end,G", "jump(1)", Press.move, show=False),
    ]

    class Changed(Message):
        """The rows, the cursor or the marks have changed."""

    def __init__(
        self,
        desk: Desk,
        columns: Callable[[], Sequence[Column[Row]]],
        source: Source[Row],
        id_of: Callable[[Row], str],
        *,
        empty: Callable[[], object] = str,
        follows_top: bool = False,
    ) -> None:
        """`empty` gives what to say where there is no row."""
        super().__init__()
        self.desk = desk
        self._columns = columns
        self._empty = empty
        self.id_of = id_of
        self.cursor = RowCursor(source, id_of, follows_top)
        self.marked: dict[str, Row] = {}
        self.all_marked = False
        self._sheet = Sheet[Row]([])
        self._view: list[Strip] = []
        self._view_region = Region()
        self._laid_out_for = Size()
        self._has_seen_mouse = False

    # What is chosen

    @property
    def selected(self) -> Row | None:
        return self.cursor.selected

    @property
    def row(self) -> Row:
        """The selected row, for an action that applies only when there is one."""
        assert self.selected is not None
        return self.selected

    @property
    def chosen(self) -> list[Row]:
        """The marked rows, or else the selected one."""
        return list(self.marked.values()) or ([] if self.selected is None else [self.selected])

    @property
    def place(self) -> Text:
        """Where the cursor is, unless every row is in view."""
        index = self.cursor.index
        total = self.cursor.total
        return plain(f"{index + 1:,}/{total:,}" if total > self._page else "", QUIET)

    def mark(self) -> None:
        self.all_marked = False
        if self.marked.pop(self.id_of(self.row), None) is None:
            self.marked[self.id_of(self.row)] = self.row
        self.action_move(1)

    def mark_all(self, marked: bool) -> None:
        self.marked = {}
        self.all_marked = marked
        self._show_cursor()

    # Fetching

    def restart(self, seeking: str | None = None) -> None:
        """The next load starts at the top, or at the row with that id. The old rows show until then."""
        self.cursor.restart(seeking)
        self.all_marked = False

    def clear(self, seeking: str | None = None) -> None:
        """For a change of subject."""
        self.restart(seeking)
        self.cursor.clear()
        self.mark_all(False)

    async def reload(self) -> None:
        async with self.cursor.fetching:
            await self._fetch()

    async def _catch_up(self) -> None:
        async with self.cursor.fetching:
            if self.cursor.lacks_rows(self._page + 5):
                await self._fetch()

    async def _fetch(self) -> None:
        if (shift := await self.cursor.fetch(max(2 * self._page, _LEAST_REACH))) is None:
            return
        was_starting = self.cursor.has_just_started
        self._sheet = Sheet(self._columns(), None if was_starting else self._sheet)
        self.virtual_size = Size(0, self.cursor.total + self._sheet.has_headings)
        top = self.scroll_offset.y
        self._show_cursor(top + shift if top and not was_starting else 0)  # the selected row stays where it was

    # Moving. The view follows the cursor, so the mouse scrolls by moving the cursor too.

    @property
    def _page(self) -> int:
        return max(self.size.height - self._sheet.has_headings, 1)

    def action_move(self, rows: int) -> None:
        self._move_to(self.cursor.index + rows)

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * self._page)

    def action_jump(self, share: int) -> None:
        self._move_to(share * self.cursor.total)

    def _move_to(self, index: int, top: int | None = None) -> None:
        self.cursor.move_to(index)
        self._show_cursor(top)
        if self.cursor.lacks_rows(0):  # the next key may be for that row, so it waits
            self.desk.start(self._catch_up)
        elif self.cursor.lacks_rows(self._page + 5):
            self.desk.in_background(self, self._catch_up)

    def _show_cursor(self, top: int | None = None) -> None:
        top = self.scroll_offset.y if top is None else top
        index = self.cursor.index
        self.scroll_to(y=max(min(top, index), index - self._page + 1), animate=False, force=True)
        self.redraw()
        self.desk.changed.publish(None)  # at once, so that the panel's other parts are painted in the same frame
        self.post_message(self.Changed())

    def on_resize(self) -> None:
        if self.size != self._laid_out_for:  # Textual also says so each time that it comes into view
            self._laid_out_for = self.size
            self._show_cursor()
            self.desk.in_background(self, self._catch_up)

    def on_click(self, event: events.Click) -> None:
        line = event.y - self._sheet.has_headings
        if line >= 0 and self.cursor.row_at(self.scroll_offset.y + line) is not None:
            self._move_to(self.scroll_offset.y + line)

    @on(events.MouseScrollDown)
    @on(events.MouseScrollUp)
    @on(ScrollDown)
    @on(ScrollUp)
    @on(ScrollTo)
    def _scroll_with_mouse(self, event: Message) -> None:
        event.prevent_default()
        event.stop()
        top = self.scroll_offset.y
        if isinstance(event, ScrollTo):
            rows = round(event.y or 0) - top
        else:
            steps = {events.MouseScrollDown: 1, events.MouseScrollUp: -1, ScrollDown: self._page, ScrollUp: -self._page}
            rows = steps[type(event)]
        self._move_to(self.cursor.index + rows, top + rows)

    # Drawing

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw()

    def redraw(self, *, cells_too: bool = False) -> None:
        """Repaints only the lines that have changed."""
        if cells_too:
            self._sheet = Sheet(self._columns(), self._sheet)
        before = self._view
        self._view_region = Region()
        if not self.size.width:  # it is out of view, and drawing it at no width would discard its rows' lines
            self.refresh()
            return
        for y, (old, new) in enumerate(zip_longest(before, self._lines())):
            if old != new:
                self.refresh(Region(0, y, self.size.width, 1))

    def _lines(self) -> list[Strip]:
        region = Region(0, self.scroll_offset.y, self.scrollable_content_region.width, self.size.height)
        if region != self._view_region:
            self._view_region = region
            self._view = self._draw_rows(region) if self.cursor.total else self._draw_empty(region.width)
        return self._view

    def _draw_empty(self, width: int) -> list[Strip]:
        message = plain("" if self.cursor.is_starting else self._empty(), QUIET)
        lines = wrapped([message], width - _GUTTER)
        return [Strip([_BLANK, _BLANK, *Text.assemble(each).render(self.app.console)]) for each in lines]

    def _draw_rows(self, region: Region) -> list[Strip]:
        in_view = range(region.y, min(region.y + self._page, self.cursor.total))
        rows = {index: row for index in in_view if (row := self.cursor.row_at(index)) is not None}
        heading, drawn = self._sheet.draw(rows, region.width - _GUTTER, self.app.console)
        lines = [Strip([*self._gutter(index, rows.get(index)), *drawn.get(index, ())]) for index in in_view]
        return [Strip([_BLANK, _BLANK, *heading]), *lines] if self._sheet.has_headings else lines

    def _gutter(self, index: int, row: Row | None) -> tuple[Segment, Segment]:
        is_marked = self.all_marked or (row is not None and self.id_of(row) in self.marked)
        return _POINTERS[self.has_focus] if index == self.cursor.index else _BLANK, _MARK if is_marked else _BLANK

    def render_line(self, y: int) -> Strip:
        lines = self._lines()
        style = self.visual_style.rich_style
        strip = lines[y] if y < len(lines) else Strip([])
        if _POINTERS[True] in list(strip)[:1]:
            style = self.get_component_rich_style("long-table--cursor")
        strip = strip.apply_style(style).adjust_cell_length(self.size.width, style)
        if self.text_selection and (span := self.text_selection.get_span(y)):
            strip = self._highlighted(strip, *span)
        return strip.apply_offsets(0, y) if self._has_seen_mouse else strip

    def on_enter(self) -> None:
        """Selecting text needs each cell's offset, which doubles the cost of a line. Most operators use no mouse."""
        if not self._has_seen_mouse:
            self._has_seen_mouse = True
            self.refresh()

    def _highlighted(self, strip: Strip, start: int, end: int) -> Strip:
        text = Text.assemble(*((segment.text, segment.style or "") for segment in strip))
        text.stylize(self.screen.get_component_rich_style("screen--selection"), start, None if end < 0 else end)
        return Strip(text.render(self.app.console))

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(strip.text for strip in self._lines())), "\n"
