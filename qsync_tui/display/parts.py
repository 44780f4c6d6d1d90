"""The small pieces that every view is made of."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from rich.table import Table
from rich.text import Text

from qsync_tui.text import visible

Answer = dict[str, Any]

GOOD, WARN, BAD, ACCENT, QUIET = "#5fd787", "#ffc857", "#ff6b6b", "#5fafff", "#8a94a6"
# Each state has a mark of its own, so that none depends on colour.
STATES = {
    "pass": ("✓", GOOD),
    "complete": ("✓", GOOD),
    "done": ("✓", GOOD),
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
    return Text(visible(text), style)


def line(*parts: object) -> Text:
    """Each part is `Text`, a pair of text and style, or anything else to show as it is."""
    return Text.assemble(
        *(
            part if isinstance(part, Text) else plain(*part) if isinstance(part, tuple) else plain(part)
            for part in parts
        )
    )


def state(name: str, *, loud: bool = False) -> Text:
    mark, colour = STATES[name]
    return Text(f"{mark} {name.upper() if loud else name}", f"bold {colour}" if loud else colour)


def number(value: int | None, style: str = "") -> Text:
    """`style` applies only where there is something to count."""
    return Text("–", QUIET) if value is None else Text(f"{value:,}", style if value else QUIET)


def percent(rate: float) -> str:
    return "<0.1%" if 0 < rate < 0.001 else f"{rate:.1%}"


def when(iso: str | None, pattern: str = "%m-%d %H:%M") -> str:
    return "–" if iso is None else datetime.fromisoformat(iso).strftime(pattern)


def between(entry: Answer, pattern: str = "%Y-%m-%d %H:%M") -> str:
    start = entry["from"] if entry["from"] and not entry["from"].startswith("1970") else None
    return f"{when(start, pattern) if start else 'the beginning'} – {when(entry['to'], pattern)}"


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    """A heading that ends in `>` is set to the right."""
    grid = Table(box=None, pad_edge=False, header_style=f"bold {QUIET}", show_header=any(headings))
    for heading in headings:
        grid.add_column(
            plain(heading.rstrip(">")), justify="right" if heading.endswith(">") else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*map(line, row))
    return grid
