"""A table's rows that lie in no window: with no time, on a placeholder or far date, or written unlike the others.

They come with the first second of the table's history, and are kept there. So a pull that reads that second again gets
the new ones, and sees which have gone, for the price of one query.
"""

import asyncio

from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.pull.plan.windows import Order, Window
from qsync_tui.pull.window_runner import Runner

_QUICK_TO_READ = 500_000  # rows


async def read_undated(runner: Runner, order: Order) -> None:
    settings, calendar = runner.strategy.window, runner.reading.calendar
    if not (runner.strategy.table and settings) or settings.max_age or _is_rerun(order):
        return
    origin = runner.context.config.start_of(runner.name)
    first = Span(calendar.floor(origin), calendar.after(origin))
    if first.end <= runner.outcome.started:
        await runner.read_all([Window(first)])
    done = runner.outcome.windows.get(first)
    # One that has gone may only have been given an old date. It is deleted once the whole table has been read.
    if done and done.counts["absent"] and await asyncio.to_thread(_rows_of, runner) <= _QUICK_TO_READ:
        await runner.reread(Span(origin, FOREVER).without(runner.outcome.windows), widest=True)


def _is_rerun(order: Order) -> bool:
    """It names its own windows, and no verdict or delivery waits on it."""
    return order.gaps_only or (bool(order.spans) and not (order.read_on or order.unsettled))


def _rows_of(runner: Runner) -> int:
    with runner.context.database.read() as cursor:
        return cursor.number("records.count", strategy=runner.name, start=0, end=FOREVER)
