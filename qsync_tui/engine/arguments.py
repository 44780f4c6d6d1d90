"""Reading clients' parameters. Times are read here, where the config's zone is known."""

from collections.abc import Sequence

from qsync_tui.config.model import Config
from qsync_tui.errors import UsageError
from qsync_tui.pull.context import Context
from qsync_tui.pull.planning import Order
from qsync_tui.reconcile.check import Scope
from qsync_tui.spans import FOREVER, Span
from qsync_tui.times import iso, parse_argument

Edge = str | int | None  # as typed, or epoch milliseconds, or open
Ranges = Sequence[Sequence[Edge]]


def scope_of(context: Context, ranges: Ranges) -> Scope:
    zone, now = context.config.zone, context.clock.now()
    start, end = (
        parse_argument(edge, zone, now) if isinstance(edge, str) else edge for edge in next(iter(ranges), (None, None))
    )
    if start is not None and start >= (now if end is None else end):
        raise UsageError(f"The range is empty: {iso(start, zone)} is not before {iso(end, zone) or 'now'}.")
    return Scope(start, end)


def spans_of(context: Context, ranges: Ranges, origin: int) -> list[Span]:
    scopes = [scope_of(context, [edges]) for edges in ranges]
    return [Span(origin if scope.start is None else scope.start, scope.end or FOREVER) for scope in scopes]


def order_of(context: Context, name: str, ranges: Ranges, gaps: bool) -> Order:
    spans = spans_of(context, ranges, context.config.start_of(name))
    if any(span.empty for span in spans):
        raise UsageError(f"The range ends before {name}'s window.start. Give --from too.")
    return Order(spans, gaps_only=gaps)


def strategies_named(config: Config, names: Sequence[str]) -> list[str]:
    for name in names:
        config.strategy(name)
    if not config.settings.strategies:
        raise UsageError(f"{config.path} has no strategies yet. config.example.yaml shows some.")
    return list(dict.fromkeys(names or config.settings.strategies))
