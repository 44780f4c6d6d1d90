"""Strips, sparklines and bars. Each reads without colour."""

from collections.abc import Sequence
from math import ceil

from rich.text import Text

from qsync_tui.display.parts import ACCENT, BAD, QUIET, WARN

# The worst state in a cell wins, so that the smallest gap still shows.
_CELLS = {
    "failed": ("✗", f"bold {BAD}"),
    "gap": ("▒", f"bold {WARN}"),
    "expired": ("×", WARN),
    "accepted": ("≈", QUIET),
    "unread": ("░", "#4a5366"),
    "complete": ("█", "#3f9f6b"),
    "open": ("▄", "#3f9f6b"),
}
_LEVELS = "▁▂▃▄▅▆▇█"
_EIGHTHS = " ▏▎▍▌▋▊▉"


def strip(stretches: Sequence[Sequence[int | str]], origin: int, timeline: Sequence[int], width: int) -> Text:
    start, end = timeline
    cells: list[set[object]] = [set() for _ in range(width)]
    reached = origin

    def paint(first: int, last: int, status: object) -> None:
        low, high = ((edge - start) * width / (end - start) for edge in (first, last))
        if high > 0 or status in ("failed", "gap"):
            for cell in cells[min(max(int(low), 0), width - 1) : max(ceil(high), 1)]:
                cell.add(status)

    for first, last, status in stretches:
        if int(first) > reached:
            paint(reached, int(first), "unread")
        paint(int(first), int(last), status)
        reached = int(last)
    text = Text()
    for index, cell in enumerate(cells):
        before_history = start + (index + 1) * (end - start) / width <= origin
        state = next((state for state in _CELLS if state in cell), None if before_history else "unread")
        text.append(*_CELLS[state] if state else (" ", ""))
    return text


def legend() -> Text:
    order = ("complete", "open", "gap", "failed", "expired", "accepted", "unread")
    return Text("  ").join(Text.assemble(_CELLS[state], (f" {state}", QUIET)) for state in order)


def axis(first: str, last: str, width: int) -> str:
    return f"{first} {'─' * (width - len(first) - len(last) - 2)} {last}" if width > len(first + last) + 2 else first


def sparkline(values: Sequence[float], width: int, style: str = WARN, least_peak: float = 0) -> Text:
    """Where there are more values than cells, a cell shows the largest of its share."""
    if len(values) > width:
        values = [max(values[i * len(values) // width : (i + 1) * len(values) // width]) for i in range(width)]
    peak = max([least_peak, *values]) or 1
    return Text.assemble(*((_LEVELS[ceil(value / peak * 7)], style if value else "#4a5366") for value in values))


def bar(fraction: float, width: int) -> Text:
    whole, part = divmod(int(fraction * width * 8), 8)
    return Text.assemble(("▕", QUIET), (("█" * whole + _EIGHTHS[part]).ljust(width)[:width], ACCENT), ("▏", QUIET))
