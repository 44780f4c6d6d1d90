"""Fitting text to a width, where CSS can't: a number is never cut, and Chinese wraps without spaces."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from qsync_tui.display.pieces import ACCENT, QUIET, line
from qsync_tui.tui.themes import FAINT

_WIDE = "\u2e80-\ua4cf\uf900-\ufaff\uff00-\uffef"
# A line may end after a space or after any Chinese character, but none may start with a closing mark.
_WORD = re.compile(rf"(?:[“（]?[{_WIDE}]|[^ {_WIDE}]+)[，。；：、）”？！]* *| +")


def cut(content: object, width: int) -> Text:
    """Visibly, and only if it is too wide."""
    text = line(content)
    width = max(width, 0)
    if len(text) > 4 * width:  # measuring a very long cell would be slow
        text = text[: 4 * width + 4]
    if text.cell_len > width:
        text.rstrip()  # trailing spaces can go without a mark
        text.truncate(width, overflow="ellipsis" if width else "crop")
    return text


def fitted(content: object, width: int, right: bool = False) -> Text:
    """Padded, or visibly cut."""
    text = cut(content, width)
    pad = text.pad_left if right else text.pad_right
    pad(width - text.cell_len)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """`right` ends the line, and `left` is cut to make room for it."""
    return fitted(left, width - right.cell_len - 1) + " " + right if right else cut(left, width)


def as_many_as_fit(parts: Sequence[Text], width: int, more: str = " …") -> Text:
    """Each whole or not at all, because a number that is cut reads as another number. `more` stands for the rest."""
    for count in range(len(parts), 0, -1):
        text = Text("  ").join(parts[:count]) + Text(more if parts[count:] else "", QUIET)
        if text.cell_len <= width:
            return text
    return Text(more.strip() if parts else "", QUIET)


def rule(title: object, right: Text, width: int, *, focused: bool = False) -> Text:
    """The list that has the keys is ruled heavily, which shows without colour."""
    dash, style = ("━", ACCENT) if focused else ("─", FAINT)
    right = line(" ", right, " ") if right else right
    room = width - right.cell_len - 4
    left = line(" ", cut(title, room - 2), " ") if title else Text()
    return line((dash * 2, style), left, (dash * (room - left.cell_len), style), right, (dash * 2, style))


def aligned(rows: Sequence[Sequence[object]], right: Sequence[int] = (), gap: str = "  ") -> list[Text]:
    """Each column as wide as its widest cell. Those at the places `right` are set to the right."""
    cells = [[line(cell) for cell in row] for row in rows]
    widths = [max(cell.cell_len for cell in column) for column in zip_longest(*cells, fillvalue=Text())]
    return [
        Text(gap).join(fitted(cell, widths[index], index in right) for index, cell in enumerate(row) if widths[index])
        for row in cells
    ]


def wrapped(texts: Iterable[Text], width: int, most: int | None = None) -> list[Text]:
    """Each text takes `most` lines at most. Textual breaks lines only at spaces, which Chinese doesn't have."""
    lines = []
    for text in texts:
        starts = [0, *_line_starts(text.plain, max(width, 2))][:most]
        for each in text.divide(starts[1:]):
            each.rstrip()
            lines.append(cut(each, width))
    return lines


def _line_starts(text: str, width: int) -> Iterator[int]:
    used = 0
    for word in _WORD.finditer(text):
        too_long = cell_len(word[0].rstrip()) > width
        pieces = enumerate(word[0], word.start()) if too_long else [(word.start(), word[0])]
        for start, piece in pieces:
            if used and used + cell_len(piece.rstrip()) > width:
                yield start
                used = 0
            used += cell_len(piece)
