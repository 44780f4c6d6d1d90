"""Rereading both sides before a verdict: all of a range, or only what some findings rest on.

For March, with a `grace` of one day:

    purpose            the source is read       the target is read
    reconcile March    28 February to 1 April   28 February up to now
    sign March off     the same                 all of its history
"""

import asyncio
from collections.abc import Collection

import polars as pl

from qsync_tui.api.kinds import Role
from qsync_tui.config.arrival import Arrival
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars.spans import ALL_TIME, FOREVER, Span, merged
from qsync_tui.grammars.times import HOUR, YEAR
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pull_run import pull, pull_in_order
from qsync_tui.pull.state import inputs_digest, load_state
from qsync_tui.pull.window_runner import Outcome
from qsync_tui.reconcile.stored.judgement import Scope
from qsync_tui.reconcile.stored.sides import plausible_times

Spans = dict[Role, list[Span]]


def _history(context: Context, name: str, role: Role) -> Span:
    return Span(
        context.config.start_of(context.config.reconciliation(name).sides[role is Role.TARGET].strategy), FOREVER
    )


def of_range(context: Context, name: str, scope: Scope) -> Spans:
    """The target is read on to now: a row's document, or its duplicate, can be written at any time after it."""
    pair = context.config.reconciliation(name)
    start = Arrival(pair, context.config.zone).due_before(scope.start) if scope.start else 0
    ends = {Role.SOURCE: scope.end or FOREVER, Role.TARGET: FOREVER}
    spans = {
        role: [Span(min(max(start, _history(context, name, role).start), scope.start or FOREVER), end)]
        for role, end in ends.items()
    }
    return {role: merged([*spans[role], *found]) for role, found in places_beside(context, name, spans, scope).items()}


def for_signing(context: Context, name: str, scope: Scope, read: Collection[str]) -> Spans:
    """All of the target, since a document may be back-dated. A side just `read` whole isn't read again."""
    config = context.config
    spans = of_range(context, name, scope)
    spans[Role.TARGET] = merged([*spans[Role.TARGET], _history(context, name, Role.TARGET)])
    for role, side in zip(Role, config.reconciliation(name).sides, strict=True):
        if side.strategy in read and not config.strategy(side.strategy).window:
            spans[role] = []
    return spans


def places_beside(context: Context, name: str, read: Spans, rows: Scope | pl.Series) -> Spans:
    """Where the rows of a range, or those with these hashes, lie outside what is read."""
    config = context.config
    found = dict[Role, list[Span]]()
    with context.database.read() as cursor:
        if isinstance(rows, pl.Series):
            cursor.register("among", rows.to_frame("hash"))
        picked = Span(rows.start or 0, rows.end or FOREVER) if isinstance(rows, Scope) else ALL_TIME
        for role, side in zip(Role, config.reconciliation(name).sides, strict=True):
            widest = max(read[role], key=lambda span: span.end - span.start, default=Span(0, 0))
            values = {
                "read_start": widest.start,
                "read_end": widest.end,
                **picked._asdict(),
                "among": isinstance(rows, pl.Series),
            }
            places = cursor.rows(
                Span,
                "sides.places",
                strategy=side.strategy,
                **values,
                **plausible_times(config, side.strategy, context.clock.now()),
            )
            windowed = config.strategy(side.strategy).window
            found[role] = [part for place in merged(places) for part in place.without(read[role])] if windowed else []
    return found


def of_findings(context: Context, name: str, findings: pl.DataFrame) -> Spans:
    times = findings["time"]
    if times.null_count() or times.is_empty():
        return of_range(context, name, Scope())
    arrival = Arrival(context.config.reconciliation(name), context.config.zone)
    around = merged(
        Span(arrival.due_before(hour), arrival.deadline(hour + HOUR)) for hour in (times // HOUR * HOUR).unique()
    )
    spans = {Role.SOURCE: around, Role.TARGET: [Span(around[0].start, FOREVER)]}
    spans = {
        role: merged(span.within(_history(context, name, role)) for span in wanted) for role, wanted in spans.items()
    }
    rows = pl.concat(
        [findings["source_hash"], findings["target_hash"], findings["members"].explode().struct.field("hash")]
    )
    return {
        role: merged([*spans[role], *found])
        for role, found in places_beside(context, name, spans, rows.drop_nulls()).items()
    }


async def reread(context: Context, name: str, spans: Spans) -> list[Outcome]:
    """The source first, so that the target's read is the later one. Two exports are as old as they are either way."""
    config = context.config
    sides = dict(zip(Role, (side.strategy for side in config.reconciliation(name).sides), strict=True))
    exports = {strategy for strategy in sides.values() if config.strategy(strategy).file}
    if len(exports) == len(sides):
        orders = {each: _order(context, each, role, spans[role]) for role, each in sides.items() if spans[role]}
        return await pull_in_order(context, orders)
    outcomes = []
    for role, strategy in sides.items():
        for each in config.with_inputs(strategy) if spans[role] else ():
            # A side's inputs are read whole, since their times needn't be the side's.
            wanted = spans[role] if each == strategy else [Span(config.start_of(each), FOREVER)]
            outcomes.append(await pull(context, each, _order(context, each, role, wanted)))
    return outcomes


def _order(context: Context, strategy: str, role: Role, wanted: list[Span]) -> Order:
    reaches_future = role is Role.TARGET and wanted[-1].end > context.clock.now()
    return Order(
        wanted, read_on=True, ahead=YEAR if reaches_future and _can_read_ahead(context.config, strategy) else 0
    )


def _can_read_ahead(config: Config, name: str) -> bool:
    """Its documents may be dated in the future, and one request can ask for all of that time."""
    window = config.strategy(name).window
    return window is not None and not (window.max_span or window.period or config.is_stamped(name))


async def rerun_queries(context: Context, strategies: list[str]) -> None:
    """A side that is a query over staged rows asks no system, so it is simply kept current."""

    def is_behind(name: str) -> bool:
        with context.database.read() as cursor:
            state = load_state(cursor, context.config, name)
            inputs = [load_state(cursor, context.config, each) for each in context.config.inputs_of(name)]
            later = max(each.revision for each in inputs) > state.revision or state.inputs != inputs_digest(
                cursor, context.config, name
            )
            return later and all(each.coverage.stretches for each in inputs)

    for name in strategies:
        if context.config.strategy(name).reads_staged and await asyncio.to_thread(is_behind, name):
            await pull(context, name, Order())
