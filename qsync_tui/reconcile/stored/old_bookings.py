"""Reading the target before its history, where a missing row may be an old one that was booked long ago.

A source that lists rows by their last change makes an old order look new. The target's past may be large, so it is
read once, and only on one of these signs:

    a source row has moved to a later time
    the target's `lookup` gives a missing row a document from before the history
    a delivery would have to read that time anyway
"""

import asyncio
from contextlib import suppress

import polars as pl

from qsync_tui.api.kinds import Kind
from qsync_tui.config.settings import Side
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.http.session import QuietHours
from qsync_tui.context import Context
from qsync_tui.grammars.spans import BEGINNING, Span
from qsync_tui.grammars.times import HOUR
from qsync_tui.pull.outer_reads import read_back_to
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pull_run import pull
from qsync_tui.pull.read.lookup import look_up
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.pull.state import load_state
from qsync_tui.pull.window_runner import Outcome

_MOST_LOOKUPS = 10


async def look_back(context: Context, name: str, findings: pl.DataFrame) -> list[Outcome]:
    config = context.config
    source, target = config.reconciliation(name).sides
    missing = findings.filter(kind=Kind.MISSING.value)
    if missing.is_empty() or not config.strategy(target.strategy).window:
        return []
    if await asyncio.to_thread(_has_read_past, context, target.strategy):
        return []
    if await asyncio.to_thread(_any_moved, context, source.strategy):
        is_worth_it = True
    elif config.strategy(target.strategy).lookup:
        is_worth_it = await _finds_an_old_document(context, target, missing)
    else:
        is_worth_it = bool(config.deliveries_of(name))
    if not is_worth_it:
        return []
    origin = config.start_of(target.strategy)
    return [await pull(context, target.strategy, Order([Span(origin, origin + HOUR)], widest=True, back_to=BEGINNING))]


def _has_read_past(context: Context, strategy: str) -> bool:
    with context.database.read() as cursor:
        return read_back_to(BEGINNING) in load_state(cursor, context.config, strategy).learned


def _any_moved(context: Context, strategy: str) -> bool:
    with context.database.read() as cursor:
        return bool(cursor.number("records.moved_later", strategy=strategy))


async def _finds_an_old_document(context: Context, target: Side, missing: pl.DataFrame) -> bool:
    """Asks for the latest rows, since a touched one has moved to the end. If the lookup fails, they stay missing."""
    config, name = context.config, target.strategy
    source, stager, origin = context.source(name), Stager(config, name), config.start_of(name)
    with suppress(CallFailed, QuietHours):
        for key in missing.drop_nulls("key").top_k(_MOST_LOOKUPS, by="time")["key"]:
            found = await look_up(config, name, source, key, target.key)
            times = map(stager.time_of, [*found.documents, *found.others])
            if any(time is not None and time < origin for time in times):
                return True
    return False
