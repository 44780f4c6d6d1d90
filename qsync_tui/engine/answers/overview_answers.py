"""The screen's overview, which every panel rests on."""

import asyncio
from collections.abc import Iterable, Sequence
from statistics import median_low

from msgspec import Struct
from msgspec.structs import replace

from qsync_tui.api import screen_calls as api
from qsync_tui.api.kinds import Entry, Role
from qsync_tui.api.reconciliation_calls import Summary
from qsync_tui.context import Context
from qsync_tui.engine.calls import always_answers
from qsync_tui.engine.core import SCREEN, Engine
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY
from qsync_tui.monitor.health import Health, delivery_status, reconciliation_status, strategy_status
from qsync_tui.monitor.next_steps import gaps_to_show, next_steps
from qsync_tui.reconcile.stored.changes import change_totals
from qsync_tui.reconcile.stored.judgement import basis_of
from qsync_tui.reconcile.stored.snapshots import Snapshot, snapshots
from qsync_tui.store.cursor import Cursor

TREND_BUCKETS = 14


class _Bucket(Struct):
    name: str
    bucket: int
    value: float


@always_answers
async def overview(engine: Engine, context: Context, request: api.GetOverview) -> api.Overview:
    found = await asyncio.to_thread(_overview, engine, context, request)
    for each in found.reconciliations:
        if each.updating:
            engine.refresh_soon(each.status.name)
    return found


def _overview(engine: Engine, context: Context, request: api.GetOverview) -> api.Overview:
    config = context.config
    reading = _being_read(engine)
    health, alert_lines = engine.review(context)
    reading |= _being_read(engine)  # a pull may have begun or ended meanwhile
    alerts = [alert.described(config.zone) for alert in alert_lines]
    with context.database.read() as cursor:
        pairs = [_reconciliation(engine, context, cursor, health, name, request.shown) for name in health.checks]
        summaries = {each.status.name: each.summary for each in pairs if each.summary}
        steps = next_steps(cursor, health, summaries, alerts, reading)
        strategies = _strategies(cursor, health, summaries.values(), reading)
    return api.Overview(
        now=health.now,
        zone=config.zone.key,
        scheduler=engine.serving,
        config_error=engine.config_error,
        timeline=_timeline(health),
        trend_span=_trend_span(health),
        strategies=strategies,
        reconciliations=pairs,
        deliveries=[delivery_status(health, name) for name in config.settings.deliveries],
        alerts=sum(not alert.acknowledged_by for alert in alerts),
        steps=steps,
    )


def _strategies(
    cursor: Cursor, health: Health, summaries: Iterable[Summary], reading: set[str]
) -> list[api.StrategyView]:
    repeats = trends_of(cursor, health, "panels.repeat_trend")
    surpluses = _surpluses(cursor, health, summaries)
    views = []
    for name, state in health.strategies.items():
        status = strategy_status(health, name)
        rates = [(status.duplicate_rate, repeats.get(name, [0] * TREND_BUCKETS)), *surpluses.get(name, [])]
        stretches = [(each.start, each.end, each.status) for each in state.coverage.stretches]
        gaps = len(gaps_to_show(health, name, reading))
        views.append(api.StrategyView(status, name in reading, state.coverage.origin, stretches, gaps, *max(rates)))
    return views


def _surpluses(
    cursor: Cursor, health: Health, summaries: Iterable[Summary]
) -> dict[str, list[tuple[float, list[float]]]]:
    """By strategy, the duplicate rate and its trend wherever it is a side that has duplicates."""
    found: dict[str, list[tuple[float, list[float]]]] = {}
    for summary in summaries:
        for role, side in ((Role.SOURCE, summary.source), (Role.TARGET, summary.target)):
            if side.surplus:
                trend = trends_of(cursor, health, "panels.surplus_trend", check=summary.id).get(role)
                found.setdefault(side.name, []).append((side.duplicate_rate, trend or [0] * TREND_BUCKETS))
    return found


def _being_read(engine: Engine) -> set[str]:
    return {subject.name for subject in engine.jobs.busy_subjects() if subject.kind is Entry.STRATEGY}


def true_run(engine: Engine, cursor: Cursor, name: str, shown: Sequence[api.Shown]) -> Snapshot | None:
    """The standing run. But while a side is read, only one that was made between pulls replaces what a screen shows."""
    kept = snapshots(cursor, name, ranged=False)
    held = {each.run for each in shown}
    if engine.sides_being_read(name) and any(each.id in held for each in kept):
        return next(each for each in kept if each.id in held or each.actor == SCREEN)
    return next(iter(kept), None)


def _reconciliation(
    engine: Engine, context: Context, cursor: Cursor, health: Health, name: str, shown: Sequence[api.Shown]
) -> api.ReconciliationView:
    pair = context.config.reconciliation(name)
    run = true_run(engine, cursor, name, shown)
    since = _last_look(cursor, context, name, shown)
    new, resolved = change_totals(cursor, name, run.id, since) if run and since else (api.Share(), api.Share())
    reading = engine.sides_being_read(name)
    is_stale = not run or run.basis != basis_of(cursor, context, name)
    return api.ReconciliationView(
        status=reconciliation_status(health, name),
        keys=("+".join(pair.source.key), "+".join(pair.target.key)),
        totals_by=[each.source for each in pair.totals_by],
        summary=replace(run.summary, totals_by=[], acceptances=[], days=[], statement=[], brought_forward=[])
        if run
        else None,
        reading=reading,
        updating=is_stale or bool(reading),
        trouble=engine.refresh_errors.get(name) if is_stale else None,
        since=since,
        new=new.findings,
        resolved=resolved.findings,
    )


def _last_look(cursor: Cursor, context: Context, name: str, shown: Sequence[api.Shown]) -> int | None:
    """When this operator last looked. An open screen keeps the time that it began with, so new findings stay new."""
    since = next((each.since for each in shown if each.name == name), None)
    return since or cursor.number("panels.last_look", name=name, actor=context.actor) or None


def _timeline(health: Health) -> Span:
    # The median, so that one long history doesn't squeeze all the others into a corner.
    origins = [state.coverage.origin for state in health.strategies.values() if state.coverage.origin]
    return Span(min(median_low(origins or [health.now - 7 * DAY]), health.now - DAY), health.now)


def _trend_span(health: Health) -> Span:
    return Span(max(_timeline(health).start, health.now - TREND_BUCKETS * DAY), health.now)


def trends_of(cursor: Cursor, health: Health, query: str, **values: int) -> dict[str, list[float]]:
    span = _trend_span(health)
    trends = dict[str, list[float]]()
    width = (span.end - span.start) // TREND_BUCKETS + 1
    for each in cursor.rows(_Bucket, query, since=span.start, width=width, buckets=TREND_BUCKETS, **values):
        trends.setdefault(each.name, [0] * TREND_BUCKETS)[each.bucket] = each.value
    return trends


@always_answers
def look(engine: Engine, context: Context, request: api.Look) -> None:
    with context.database.write() as cursor:
        cursor.run("panels.look", name=request.name, actor=context.actor, as_of=request.as_of)
