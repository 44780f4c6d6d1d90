"""Reading clients' parameters. Times are read here, where the config's zone is known."""

from collections.abc import Sequence
from pathlib import Path

from qsync_tui.api.protocol import Range
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config
from qsync_tui.config.patterns import would_be_read
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import iso, next_midnight, parse_argument
from qsync_tui.pull.plan.windows import Order
from qsync_tui.reconcile.stored.judgement import Scope
from qsync_tui.wording.sentences.reconciliation_sentences import Check


def scope_of(context: Context, edges: Range) -> Scope:
    zone = context.config.zone
    now = context.clock.now()
    start, end = (parse_argument(edge, zone, now) if isinstance(edge, str) else edge for edge in edges)
    if (start or 0) >= (last := now if end is None else end):
        raise UsageError(Check.empty_range(iso(start or 0, zone), iso(last, zone)))
    return Scope(start, end)


def until_of(context: Context, until: str | int | None) -> int | None:
    """A day that is named is included."""
    if not isinstance(until, str):
        return until
    zone = context.config.zone
    return next_midnight(parse_argument(until, zone, context.clock.now()), zone)


def spans_of(context: Context, ranges: Sequence[Range], origin: int) -> list[Span]:
    scopes = [scope_of(context, edges) for edges in ranges]
    return [Span(origin if scope.start is None else scope.start, scope.end or FOREVER) for scope in scopes]


def orders_of(context: Context, names: Sequence[str], ranges: Sequence[Range], gaps: bool) -> dict[str, Order]:
    config = context.config
    orders = {}
    if not (names or config.settings.strategies):
        raise UsageError(Check.no_strategies(config.path))
    for name in names or config.settings.strategies:
        orders[name] = Order(spans_of(context, ranges, config.start_of(name)), gaps_only=gaps)
        if any(span.empty for span in orders[name].spans):
            raise UsageError(Check.before_start(name))
    return orders


def require_not_an_input(config: Config, path: str | None) -> None:
    staged = [config.resolve(each.file) for each in config.settings.strategies.values() if each.file]
    if path and any(would_be_read(Path(path), each) for each in (*config.files, *staged)):
        raise UsageError(Check.overwrites_input(Path(path).name))
