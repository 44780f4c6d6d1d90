"""Strips, sparklines, bars and sums of money. Each reads without colour."""

from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from math import ceil

from rich.text import Text

from qsync_tui.api.kinds import Status
from qsync_tui.api.reconciliation_calls import Bridge, Money
from qsync_tui.display.figures import amount, money
from qsync_tui.display.pieces import ACCENT, BAD, QUIET, WARN, line, plain
from qsync_tui.tui.themes import COVERED, FAINT
from qsync_tui.tui.widgets.typesetting import as_many_as_fit
from qsync_tui.wording.messages import Message, word
from qsync_tui.wording.sentences.screen_sentences import Say

# The worst state in a cell wins, so that the smallest gap still shows.
_CELLS = {
    Status.FAILED: ("✗", f"bold {BAD}"),
    Status.GAP: ("▒", f"bold {WARN}"),
    Status.EXPIRED: ("×", WARN),
    Status.ACCEPTED: ("≈", QUIET),
    Status.UNREAD: ("░", FAINT),
    Status.COMPLETE: ("━", COVERED),
    Status.OPEN: ("╌", COVERED),
}
_LEVELS = "▁▂▃▄▅▆▇█"
_EXACT = Context(prec=60)


def strip(stretches: Sequence[tuple[int, int, Status]], origin: int, timeline: tuple[int, int], width: int) -> Text:
    start, end = timeline
    cells: list[set[Status]] = [set() for _ in range(width)]
    reached = origin

    def paint(first: int, last: int, status: Status) -> None:
        low, high = ((edge - start) * width / (end - start) for edge in (first, last))
        if high > 0 or status in (Status.FAILED, Status.GAP):
            for cell in cells[min(max(int(low), 0), width - 1) : max(ceil(high), 1)]:
                cell.add(status)

    for first, last, status in stretches:
        if first > reached:
            paint(reached, first, Status.UNREAD)
        paint(first, last, status)
        reached = last
    text = Text()
    for index, cell in enumerate(cells):
        before_history = start + (index + 1) * (end - start) / width <= origin
        state = next((state for state in _CELLS if state in cell), None if before_history else Status.UNREAD)
        text.append(*_CELLS[state] if state else (" ", ""))
    return text


def legend() -> Text:
    return Text("  ").join(line(_CELLS[state], (f" {word(state)}", QUIET)) for state in Status)


def axis(first: str, last: str, width: int) -> str:
    return f"{first} {'·' * (width - len(first) - len(last) - 2)} {last}" if width > len(first + last) + 2 else first


def sparkline(values: Sequence[float], width: int, style: str = WARN, least_peak: float = 0) -> Text:
    """Where there are more values than cells, a cell shows the largest of its share."""
    if len(values) > width:
        values = [max(values[i * len(values) // width : (i + 1) * len(values) // width]) for i in range(width)]
    peak = max([least_peak, *values]) or 1
    return Text.assemble(*((_LEVELS[ceil(value / peak * 7)], style if value else FAINT) for value in values))


def blocks(fraction: float, width: int) -> Text:
    whole, half = divmod(ceil(fraction * width * 2), 2)
    return plain("━" * whole + "╸" * half, ACCENT)


def bar(fraction: float, width: int) -> Text:
    done = int(fraction * width)
    return line(("━" * done, ACCENT), ("─" * (width - done), FAINT))


def apart(bridge: Bridge) -> Decimal:
    return _EXACT.subtract(Decimal(bridge.source), Decimal(bridge.target))


def added(amounts: Iterable[Money]) -> list[Money]:
    totals: dict[str | None, Decimal] = {}
    for each in amounts:
        totals[each.currency] = _EXACT.add(totals.get(each.currency, 0), Decimal(each.amount))
    return [Money(currency, f"{total:f}") for currency, total in totals.items()]


def largest_first(amounts: Sequence[Money]) -> list[Money]:
    return sorted(amounts, key=lambda each: -Decimal(each.amount).copy_abs())


def sum_of(money: Money, style: str = "") -> Text:
    return line((amount(money.amount), style), (f" {money.currency}" if money.currency else "", QUIET))


def sums(amounts: Sequence[Money], width: int = 1000) -> Text:
    """The largest currency first, and as many others as there is room for."""
    return as_many_as_fit([sum_of(each) for each in largest_first(amounts)], width)


def with_worth(what: object, amounts: Sequence[Money]) -> Message:
    return Say.worth(what, money(largest_first(amounts))) if amounts else Say.just(what)
