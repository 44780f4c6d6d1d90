"""The one widget. It shows lines, and sends the terminal as little as it can: people use it over slow links."""

from collections.abc import Hashable, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Offset, Region
from textual.strip import Strip
from textual.widget import Widget

from qsync_tui.tui.fields import CARET
from qsync_tui.tui.layout import FAINT

_BEHIND = Style.parse(FAINT)


class Picture(NamedTuple):
    lines: Sequence[Text]
    in_front: Sequence[Text] = ()  # a dialog, which is centred over the lines


def _placed(strip: Strip) -> set[tuple[int, Segment]]:
    """Each segment with the column at which it ends."""
    return set(zip(accumulate(segment.cell_length for segment in strip), strip, strict=True))


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.strips: Sequence[Strip] = ()
        self._made: dict[Hashable, Strip] = {}

    def paint(self, picture: Picture) -> None:
        known, self._made = self._made, {}
        strips = [self._strip(each, known) for each in picture.lines]
        if picture.in_front:
            strips = self._overlaid(strips, [self._strip(each, known) for each in picture.in_front])
        before, self.strips = self.strips, strips
        for y, (old, new) in enumerate(zip_longest(before, strips, fillvalue=Strip([]))):
            if old is not new and (changed := _placed(old) ^ _placed(new)):
                # From the left edge, because Textual sends a line from there whatever the region says.
                self.refresh(Region(0, y, max(end for end, _ in changed), 1))
                self._follow_caret(new, y)

    def _strip(self, text: Text, known: dict[Hashable, Strip]) -> Strip:
        which = (text.plain, text.style, *text.spans)
        strip = known.get(which) or Strip(Text.assemble(text).render(self.app.console)).simplify()
        self._made[which] = strip
        return strip

    def _overlaid(self, behind: list[Strip], dialog: list[Strip]) -> list[Strip]:
        width, top = self.size.width, max(len(behind) - len(dialog), 0) // 2
        strips = [Strip([Segment(each.text, _BEHIND)]).adjust_cell_length(width, _BEHIND) for each in behind]
        for y, front in enumerate(dialog[: len(strips)], top):
            left = max(width - front.cell_length, 0) // 2
            strips[y] = Strip.join([strips[y].crop(0, left), front, strips[y].crop(left + front.cell_length, width)])
        return strips

    def _follow_caret(self, strip: Strip, y: int) -> None:
        """An input method for Chinese shows its choices where the terminal's own cursor is."""
        for end, segment in _placed(strip):
            if segment.style == CARET:
                self.app.cursor_position = Offset(end - segment.cell_length, y)

    def render_line(self, y: int) -> Strip:
        strip = self.strips[y] if y < len(self.strips) else Strip([])
        return strip.apply_style(self.rich_style).adjust_cell_length(self.size.width, self.rich_style)
