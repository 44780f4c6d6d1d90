"""Lines of an exact width, and the rules and boxes made of them. A Chinese character takes two cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from qsync_tui.display.parts import ACCENT, QUIET, line

Ends = tuple[Text, Text]  # what is written at the left and the right of a rule

FAINT = "#4a5366"
_WIDE = "\u2e80-\ua4cf\uf900-\ufaff\uff00-\uffef"
# A line may end after a space or after any Chinese character, but none may start with a closing mark.
_WORD = re.compile(rf"(?:[“（]?[{_WIDE}]|[^ {_WIDE}]+)[，。；：、）”？！]* *| +")
_CONSOLE = Console(markup=False, emoji=False, highlight=False)


def fitted(content: object, width: int, right: bool = False) -> Text:
    """Padded, or visibly cut."""
    text, width = line(content), max(width, 0)
    if len(text) > 4 * width:  # measuring a very long cell would be slow
        text = text[: 4 * width + 4]
    if text.cell_len > width:
        text.rstrip()  # to lose padding is not to be cut
    spare = width - text.cell_len
    if spare < 0:
        text.truncate(width, overflow="ellipsis" if width else "crop")
    elif right:
        text.pad_left(spare)
    else:
        text.pad_right(spare)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """`right` ends the line, and `left` is cut to make room for it."""
    return fitted(left, width - right.cell_len - 1) + " " + right if right else fitted(left, width)


def as_many_as_fit(parts: Sequence[Text], width: int, more: str = " …") -> Text:
    """Each whole or not at all, because a number that is cut reads as another number. `more` stands for the rest."""
    for count in range(len(parts), 0, -1):
        text = Text("  ").join(parts[:count]) + Text(more if parts[count:] else "", QUIET)
        if text.cell_len <= width:
            return text
    return Text(more.strip() if parts else "", QUIET)


def in_lines(parts: Sequence[Text], width: int, most: int) -> list[Text]:
    """As many as fit on `most` lines, with none broken."""
    lines: list[Text] = []
    for part in parts:
        if lines and lines[-1].cell_len + 2 + part.cell_len <= width - 2:
            lines[-1] = line(lines[-1], "  ", part)
        elif len(lines) < most:
            lines.append(fitted(part, min(part.cell_len, width - 2)))
        else:
            return [*lines[:-1], line(lines[-1], (" …", QUIET))]
    return lines


def rule(title: Text, right: Text, width: int, *, focused: bool = False, ends: str = "", style: str = FAINT) -> Text:
    """The part that has the keys is ruled heavily, which shows without colour."""
    dash, style = ("━", ACCENT) if focused else ("─", style)
    first, last = (ends[0], ends[1]) if ends else (dash, dash)
    right = line(" ", right, " ") if right else right
    room = width - right.cell_len - 4
    title = line(" ", fitted(title, min(title.cell_len, room - 2)), " ") if title else title
    return line((first + dash, style), title, (dash * (room - title.cell_len), style), right, (dash + last, style))


def boxed(top: Ends, lines: Iterable[Text], bottom: Ends, width: int, style: str = FAINT) -> list[Text]:
    """The lines have four cells less than the box."""
    body = (line(("│ ", style), fitted(each, width - 4), (" │", style)) for each in lines)
    return [rule(*top, width, ends="╭╮", style=style), *body, rule(*bottom, width, ends="╰╯", style=style)]


def filled(lines: Sequence[Text], height: int) -> list[Text]:
    return [*lines[: max(height, 0)], *[Text()] * (height - len(lines))]


def indented(lines: Iterable[Text]) -> list[Text]:
    return [line(" ", each) for each in lines]


def beside(left: Sequence[Text], right: Sequence[Text], left_width: int) -> list[Text]:
    return [fitted(ours, left_width) + theirs for ours, theirs in zip_longest(left, right, fillvalue=Text())]


def aligned(rows: Sequence[Sequence[object]], right: Iterable[int] = (), gap: str = "  ") -> list[Text]:
    """Each column as wide as its widest cell. Those at the places `right` are set to the right."""
    cells, numbers = [[line(cell) for cell in row] for row in rows], set(right)
    widths = [max(cell.cell_len for cell in column) for column in zip_longest(*cells, fillvalue=Text())]
    return [
        Text(gap).join(fitted(cell, widths[index], index in numbers) for index, cell in enumerate(row) if widths[index])
        for row in cells
    ]


def wrapped(text: Text, width: int, most: int | None = None) -> list[Text]:
    """Rich breaks lines only at spaces, which Chinese doesn't have."""
    starts = [0]
    for start in _line_starts(text.plain, max(width, 2)):
        if len(starts) == most:
            break
        starts.append(start)
    lines = list(text.divide(starts[1:]))
    for each in lines:
        each.rstrip()
    return [*lines[:-1], fitted(lines[-1], min(lines[-1].cell_len, width))]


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


def rendered(parts: Iterable[RenderableType], width: int) -> list[Text]:
    """What a command would print, as lines."""
    lines: list[Text] = []
    for part in parts:
        if isinstance(part, Text | str):
            lines += wrapped(line(part), width)
        else:
            rows = _CONSOLE.render_lines(part, _CONSOLE.options.update_width(width), pad=False)
            lines += [Text.assemble(*((each.text, each.style or "") for each in row)) for row in rows]
    return lines
