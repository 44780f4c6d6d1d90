"""What the schedule says should run now, and running it."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from qsync_tui.api.delivery_calls import Deliver
from qsync_tui.api.kinds import Entry, RunStatus, Status
from qsync_tui.basics.errors import QsyncError
from qsync_tui.config.model import Config, Subject
from qsync_tui.config.settings import Sweep
from qsync_tui.context import Context
from qsync_tui.grammars.cron import next_slot
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import HOUR, midnight
from qsync_tui.monitor.breakers import trip_if_due
from qsync_tui.monitor.schedule import Timetable, timetable, update_standing
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pull_run import pull
from qsync_tui.pull.window_runner import coverage_of
from qsync_tui.reconcile.stored.judgement import Scope
from qsync_tui.reconcile.stored.reconciliation_run import reconcile

_BETWEEN_REREADS = HOUR  # a reread may take a whole history, and many requests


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
        deferred = any(
            context.pool.deferred_until(context.config, each) > table.now for each in table.connections(subject)
        )
        waiting = any(
            other in ahead or table.standings[other].last_status is None
            for other in context.config.dependencies(subject)
        )
        return not (deferred or waiting or table.is_quiet(subject, table.now) or table.failed_dependency(subject))

    return [Due(subject, order) for subject, order in wanted.items() if may_start(subject)]


def _order_due(context: Context, table: Timetable, subject: Subject) -> Order | None:
    if table.is_off(subject):
        return None
    slot = table.next_run(subject)
    is_due = slot is not None and slot <= table.now
    if subject.kind is not Entry.STRATEGY:
        return Order() if is_due else None
    if sweep := _sweep_due(context.config, table, subject, is_due):
        return Order(lookback=sweep.lookback)
    if is_due:
        return Order()
    if slot and _has_gap_to_retry(context, subject.name, table.now):
        return Order(gaps_only=True)
    return None


def _sweep_due(config: Config, table: Timetable, subject: Subject, pull_is_due: bool) -> Sweep | None:
    """With no crontab of its own, the day's first pull is the sweep."""
    strategy = config.strategy(subject.name)
    if not (strategy.window and strategy.sweep):
        return None
    last = table.standings[subject].last_sweep
    if strategy.sweep.crontab:
        is_due = next_slot(strategy.sweep.crontab, last, config.zone) <= table.now
    else:
        is_due = pull_is_due and last < midnight(table.now, config.zone)
    return strategy.sweep if is_due else None


def _has_gap_to_retry(context: Context, name: str, now: int) -> bool:
    return any(gap.status is not Status.EXPIRED and gap.is_due(now) for gap in coverage_of(context, name).open_gaps)


async def run_due(context: Context, due: Due) -> None:
    """The slot is used up once the run has ended, so a run that a crash or quiet hours cut short is made up."""
    began = context.clock.now()
    try:
        deferred = await _run(context, due)
    except Exception:
        with suppress(QsyncError):  # the first error is the one to log
            await _use_slot(context, due, began)
        raise
    if not deferred:
        await _use_slot(context, due, began)


async def _run(context: Context, due: Due) -> bool:
    """Returns whether it was deferred."""
    kind, name = due.subject
    if kind is Entry.STRATEGY:
        return (await pull(context, name, due.order)).deferred
    if kind is Entry.DELIVERY:
        from qsync_tui.deliver.delivery_run import deliver  # slow to load, and many sites deliver nothing

        return (await deliver(context, Deliver(name, send=True))).status is RunStatus.DEFERRED
    checked = await reconcile(context, name, Scope())
    if await _reread(context, checked.to_reread):
        await reconcile(context, name, Scope())
    return False


async def _reread(context: Context, strategies: Sequence[str]) -> bool:
    """Rereads what is in doubt, since no operator is there to do it. Returns whether anything was read."""
    table = await asyncio.to_thread(timetable, context)
    last = context.turns.rereads
    due = [
        name
        for name in strategies
        if not (table.is_off(Subject(Entry.STRATEGY, name)) or 0 <= table.now - last.get(name, 0) < _BETWEEN_REREADS)
    ]
    for name in due:
        last[name] = table.now
        await pull(context, name, Order([Span(context.config.start_of(name), FOREVER)], read_on=True))
    return bool(due)


async def _use_slot(context: Context, due: Due, began: int) -> None:
    if not due.order.gaps_only:
        swept = {"last_sweep": began} if due.order.lookback else {}
        await asyncio.to_thread(update_standing, context, due.subject, last_slot=began, **swept)
        await asyncio.to_thread(trip_if_due, context, due.subject)
