"""Widgets that show text, and repaint only when it has changed: people use the screen over slow links."""

from collections.abc import Callable, Iterable

from rich.console import RenderableType
from rich.text import Text
from textual.geometry import Size
from textual.widget import Widget

from qsync_tui.display.parts import line
from qsync_tui.tui.themes import FAINT
from qsync_tui.tui.widgets.typesetting import cut, wrapped

Ends = tuple[Text, Text]  # what is written at the left and the right of a border


class Readout(Widget):
    """Shows the lines that `draw` gives for its width. Call `redraw` when they may have changed."""

    def __init__(self, draw: Callable[[int], Iterable[Text]], *, id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw
        self._drawn_for, self._text, self._line_count = 0, Text(), 0

    def _draw_for(self, width: int) -> None:
        lines = list(self._draw(width))
        self._drawn_for, self._text, self._line_count = width, Text("\n").join(lines), len(lines)

    def redraw(self) -> None:
        if self._drawn_for:
            text, line_count = self._text, self._line_count
            self._draw_for(self._drawn_for)
            if (text, line_count) != (self._text, self._line_count):
                self.refresh(layout=line_count != self._line_count and self.styles.is_auto_height)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if width != self._drawn_for:
            self._draw_for(width)
        return self._line_count

    def render(self) -> Text:
        if self.size.width != self._drawn_for:
            self._draw_for(self.size.width)
        return self._text


class Prose(Readout):
    """What a command would print: sentences, which wrap, and tables."""

    def __init__(self, parts: Iterable[RenderableType] = (), *, id: str | None = None) -> None:
        super().__init__(self._lines, id=id)
        self._parts = list(parts)

    def update(self, parts: Iterable[RenderableType]) -> None:
        self._parts = list(parts)
        self.redraw()

    def _lines(self, width: int) -> Iterable[Text]:
        console = self.app.console
        for part in self._parts:
            if isinstance(part, Text | str):
                yield from wrapped([line(part)], width)
                continue
            for row in console.render_lines(part, console.options.update_width(width), pad=False):
                yield Text.assemble(*((each.text, each.style or "") for each in row))


class Box(Readout):
    """A readout with a border, which has something at each end of its title and its subtitle."""

    _edges: tuple[Text, Text] | None = None

    def ends(self) -> tuple[Ends, Ends]:
        raise NotImplementedError

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        super().redraw()
        top, bottom = self.ends()
        edges = self._joined(*top), self._joined(*bottom)
        if edges != self._edges:
            self._edges = edges
            self.border_title, self.border_subtitle = edges
            self.styles.border_subtitle_align = "left" if bottom[0] else "right"

    def _joined(self, left: Text, right: Text) -> Text:
        if not (left and right):
            return line(left, right)
        room = self.outer_size.width - right.cell_len - 8
        left = cut(left, room - 1)
        return line(left, (f" {'─' * (room - left.cell_len)} ", FAINT), right)
