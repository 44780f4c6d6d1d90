"""What the schedule says should run now, and running it."""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

from qsync_tui.config.model import Subject
from qsync_tui.cron import next_slot
from qsync_tui.deliver.runner import Dispatch, deliver
from qsync_tui.errors import QsyncError
from qsync_tui.monitor.breakers import trip_if_due
from qsync_tui.monitor.schedule import Timetable, timetable, update_standing
from qsync_tui.pull.context import Context
from qsync_tui.pull.planning import Order
from qsync_tui.pull.runner import coverage_of, pull
from qsync_tui.reconcile.check import Scope, reconcile
from qsync_tui.times import midnight


@dataclass(frozen=True)
class Due:
    subject: Subject
    order: Order


def due_now(context: Context, running: Collection[Subject]) -> list[Due]:
    table = timetable(context)
    wanted = {
        subject: order
        for subject in context.config.subjects
        if subject not in running and (order := _order_due(context, table, subject))
    }
    ahead = {*running, *(subject for subject, order in wanted.items() if not order.gaps_only)}

    def may_start(subject: Subject) -> bool:
        deferred = any(context.pool.deferred_until(context.config, c) > table.now for c in table.connections(subject))
        needed = context.config.dependencies(subject)
        waiting = any(other in ahead or table.standings[other].last_status is None for other in needed)
        return not (deferred or waiting or table.is_quiet(subject, table.now) or table.failed_dependency(subject))

    return [Due(subject, order) for subject, order in wanted.items() if may_start(subject)]


def _order_due(context: Context, table: Timetable, subject: Subject) -> Order | None:
    if table.is_off(subject):
        return None
    now, zone, standing = table.now, context.config.zone, table.standings[subject]
    slot = table.next_run(subject)
    is_due = slot is not None and slot <= now
    if subject.kind != "strategy":
        return Order() if is_due else None
    strategy = context.config.strategy(subject.name)
    if sweep := strategy.window and strategy.sweep:
        if sweep.crontab and next_slot(sweep.crontab, standing.last_sweep, zone) <= now:
            return Order(lookback=sweep.lookback)
        if not sweep.crontab and is_due and standing.last_sweep < midnight(now, zone):
            return Order(lookback=sweep.lookback)
    if is_due:
        return Order()
    gaps = coverage_of(context, subject.name).open_gaps if slot else []
    return Order(gaps_only=True) if any(gap.status != "expired" and gap.retry_at <= now for gap in gaps) else None


async def run_due(context: Context, due: Due) -> None:
    """The slot is used up once the run has ended, so a run that a crash or quiet hours cut short is made up."""
    subject, began = due.subject, context.clock.now()
    try:
        if subject.kind == "strategy":
            deferred = (await pull(context, subject.name, due.order)).deferred
        elif subject.kind == "delivery":
            deferred = (await deliver(context, subject.name, Dispatch(send=True)))["status"] == "deferred"
        else:
            await reconcile(context, subject.name, Scope())
            deferred = False
    except QsyncError:
        deferred = False  # the run's line says why, and an alert follows from it
    if not deferred and not due.order.gaps_only:
        swept = {"last_sweep": began} if due.order.lookback else {}
        await asyncio.to_thread(update_standing, context, subject, last_slot=began, **swept)
        await asyncio.to_thread(trip_if_due, context, subject)
