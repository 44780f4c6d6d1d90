"""A widget made of lines, which sends the terminal as little as it can: people use it over slow links."""

from collections.abc import Sequence
from itertools import accumulate, zip_longest

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


def _placed(strip: Strip) -> set[tuple[int, Segment]]:
    """Each segment with the column at which it ends."""
    return set(zip(accumulate(segment.cell_length for segment in strip), strip, strict=True))


class Canvas(Widget):
    _strips: Sequence[Strip] = ()

    def paint(self, lines: Sequence[Text]) -> None:
        before, self._strips = self._strips, [self._strip(each) for each in lines]
        for y, (old, new) in enumerate(zip_longest(before, self._strips, fillvalue=Strip([]))):
            if changed := _placed(old) ^ _placed(new):
                # From the left edge, because Textual sends a line from there whatever the region says.
                self.refresh(Region(0, y, max(end for end, _ in changed), 1))

    def _strip(self, text: Text) -> Strip:
        return Strip(Text.assemble(text).render(self.app.console)).simplify()

    def render_line(self, y: int) -> Strip:
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.apply_style(self.rich_style).adjust_cell_length(self.size.width, self.rich_style)
