"""Widgets that show text, and repaint only when it has changed: people use the screen over slow links."""

from collections.abc import Callable, Iterable

from rich.console import RenderableType
from rich.text import Text
from textual.geometry import Region, Size
from textual.widget import Widget

from qsync_tui.display.pieces import line
from qsync_tui.tui.themes import FAINT
from qsync_tui.tui.widgets.typesetting import cut, wrapped

Ends = tuple[Text, Text]  # what is written at the left and the right of a border


class Readout(Widget):
    """Shows the lines that `draw` gives for its width. Call `redraw` when they may have changed."""

    def __init__(self, draw: Callable[[int], Iterable[Text]], *, id: str | None = None, classes: str = "") -> None:
        super().__init__(id=id, classes=classes)
        self._draw = draw
        self._drawn_for = 0
        self._drawn: list[Text] = []

    def _lines_for(self, width: int) -> list[Text]:
        if width != self._drawn_for:
            self._drawn_for = width
            self._drawn = [line(each) for each in self._draw(width)]
        return self._drawn

    def redraw(self) -> None:
        if not (width := self._drawn_for):
            return
        before = self._drawn
        self._drawn_for = 0
        after = self._lines_for(width)
        if len(before) != len(after):
            self.refresh(layout=self.styles.is_auto_height)
        elif changed := [Region(0, y, width, 1) for y, each in enumerate(after) if each != before[y]]:
            self.refresh(*changed)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines_for(width))

    def render(self) -> Text:
        return Text("\n").join(self._lines_for(self.size.width))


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
