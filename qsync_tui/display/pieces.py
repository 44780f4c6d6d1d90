"""The small pieces that every view is made of."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum

from rich.table import Table
from rich.text import Text

from qsync_tui.basics.terminal_text import visible
from qsync_tui.wording.messages import Message, Sentence, word

GOOD = "#5fd787"
WARN = "#ffc857"
BAD = "#ff6b6b"
ACCENT = "#5fafff"
QUIET = "#8a94a6"
# Each state has a mark of its own, so that none depends on colour.
STATES = {
    "pass": ("✓", GOOD),
    "complete": ("✓", GOOD),
    "fail": ("✗", BAD),
    "failed": ("✗", BAD),
    "error": ("✗", BAD),
    "gap": ("▒", WARN),
    "held": ("!", WARN),
    "inconclusive": ("?", WARN),
    "expired": ("×", WARN),
    "interrupted": ("!", WARN),
    "deferred": ("…", WARN),
    "running": ("▶", ACCENT),
    "open": ("◌", ACCENT),
    "accepted": ("≈", QUIET),
    "unread": ("░", QUIET),
    "cancelled": ("–", QUIET),
}


def plain(text: object, style: str = "") -> Text:
    return Text(visible(word(text) if isinstance(text, Enum) else text), style)


def line(*parts: object) -> Text:
    """Each part is `Text`, a pair of text and style, or anything else to show as it is."""
    return Text.assemble(*map(_as_text, parts))


def _as_text(part: object) -> Text:
    if isinstance(part, Text):
        return part
    return plain(*part) if isinstance(part, tuple) else plain(part)


def state(name: Enum, *, loud: bool = False) -> Text:
    mark, colour = STATES[name.value]
    return Text(f"{mark} {str(word(name)).upper() if loud else word(name)}", f"bold {colour}" if loud else colour)


def number(value: int | None, style: str = "") -> Text:
    """`style` applies only where there is something to count."""
    if value is None:
        return Text("–", QUIET)
    return Text(f"{value:,}", style if value else QUIET)


def more(count: int, where: Sentence) -> Iterator[Text]:
    if count > 0:
        yield line("  ", (where(count), QUIET))


def indented(text: str) -> Iterator[Text]:
    """Lines of a config, to be copied as they are."""
    return (line("  ", (each, ACCENT)) for each in text.splitlines())


def table(headings: Sequence[Message | str], rows: Iterable[Sequence[object]], right: Iterable[int] = ()) -> Table:
    """The columns at the places `right` are set to the right."""
    grid = Table(box=None, pad_edge=False, header_style=f"bold {QUIET}", show_header=any(headings))
    numbers = set(right)
    for index, heading in enumerate(headings):
        text = heading if isinstance(heading, str) else str(heading).upper()
        grid.add_column(
            plain(text), justify="right" if index in numbers else "left", overflow="fold", no_wrap=index in numbers
        )
    for row in rows:
        grid.add_row(*map(line, row))
    return grid
