"""Rereading both sides before a verdict: all of a range, or only what some findings rest on."""

from qsync_tui.pull.context import Context
from qsync_tui.pull.planning import Order
from qsync_tui.pull.runner import Pulled, pull
from qsync_tui.reconcile.check import Scope
from qsync_tui.reconcile.horizon import Arrival
from qsync_tui.reconcile.listing import Choice
from qsync_tui.spans import FOREVER, Span, merged
from qsync_tui.times import HOUR

Spans = dict[str, list[Span]]  # by strategy


def spans_for_range(context: Context, name: str, scope: Scope) -> Spans:
    """The target is read on to now: a row's document, or its duplicate, can be written at any time after it."""
    settings = context.config.reconciliation(name)
    start = Arrival(settings, context.config.zone).due_before(scope.start) if scope.start else 0
    ends = {settings.source.strategy: scope.end or FOREVER, settings.target.strategy: FOREVER}
    origins = {strategy: context.config.start_of(strategy) for strategy in ends}
    return {
        strategy: [Span(min(max(start, origins[strategy]), scope.start or FOREVER), end)]
        for strategy, end in ends.items()
    }


def spans_for_findings(context: Context, name: str, check: int, choice: Choice) -> Spans:
    settings = context.config.reconciliation(name)
    arrival = Arrival(settings, context.config.zone)
    with context.database.read() as cursor:
        hours = [hour for (hour,) in cursor.stream("findings/times", check=check, filter=choice)]
    if None in hours or not hours:
        return spans_for_range(context, name, Scope())
    around = merged(Span(arrival.due_before(hour), arrival.deadline(hour + HOUR)) for hour in hours)
    source, target = settings.source.strategy, settings.target.strategy
    spans = {source: around, target: [Span(around[0].start, FOREVER)]}
    return {
        strategy: [span.within(Span(context.config.start_of(strategy), FOREVER)) for span in wanted]
        for strategy, wanted in spans.items()
    }


async def reread(context: Context, spans: Spans) -> list[Pulled]:
    # The source first, so that the target's read is the later one.
    return [await pull(context, strategy, Order(wanted, read_on=True)) for strategy, wanted in spans.items()]
