"""Status, schedules, alerts and backups."""

import asyncio
import os

from qsync_tui import __version__
from qsync_tui.api.engine_calls import (
    Acknowledge,
    Backup,
    Cancel,
    EngineStatus,
    GetStatus,
    Pause,
    Resume,
    SiteStatus,
    Watch,
    Watched,
)
from qsync_tui.context import Context
from qsync_tui.engine.calls import always_answers, answers
from qsync_tui.engine.core import Engine
from qsync_tui.journal import approvals
from qsync_tui.monitor import alerts, health, schedule
from qsync_tui.monitor.upkeep import back_up
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.wording.sentences.engine_sentences import Running

_WATCH_STEP = 0.1
_WATCH_STEPS = 100


def engine_status(engine: Engine) -> EngineStatus:
    return EngineStatus(os.getpid(), __version__, engine.serving, engine.jobs.described(), str(engine.database.path))


def site_status(engine: Engine, found: health.Health, opened: list[alerts.AlertLine]) -> SiteStatus:
    settings = found.config.settings
    with engine.database.read() as cursor:
        waiting = approvals.waiting(cursor)
    return SiteStatus(
        engine_status(engine),
        [health.strategy_status(found, name) for name in settings.strategies],
        [health.reconciliation_status(found, name) for name in settings.reconciliations],
        [health.delivery_status(found, name) for name in settings.deliveries],
        [alert.described(found.config.zone) for alert in opened],
        [each.described(found.config) for each in waiting],
    )


@answers
def status(engine: Engine, context: Context, request: GetStatus) -> SiteStatus:
    for name in context.config.settings.strategies:
        bring_up_to_date(context, name)
    return site_status(engine, *engine.review(context))


@always_answers
def pause(engine: Engine, context: Context, request: Pause) -> list[str]:
    return schedule.pause(context, request.names)


@answers
def resume(engine: Engine, context: Context, request: Resume) -> list[str]:
    return schedule.resume(context, request.names)


@always_answers
def acknowledge(engine: Engine, context: Context, request: Acknowledge) -> None:
    alerts.acknowledge(context, request.ids)


@always_answers
async def cancel(engine: Engine, context: Context, request: Cancel) -> None:
    engine.jobs.cancel(request.id)


@always_answers
async def backup(engine: Engine, context: Context, request: Backup) -> None:
    async def work() -> None:
        async with context.turns.locks["backup"]:
            await asyncio.to_thread(back_up, context, context.file_to_send(".duckdb"))

    await engine.jobs.run(context, Running.backup(), [], work())


@always_answers
async def watch(engine: Engine, context: Context, request: Watch) -> Watched:
    for step in range(_WATCH_STEPS):
        if step % 10 == 9:
            await asyncio.to_thread(engine.reload)
        revision = str(
            [
                os.getpid(),
                engine.database.writer.commits,
                engine.jobs.changes,
                hash(engine.config_error) if engine.config_error else id(engine.config),
            ]
        )
        if revision != request.revision or (engine.jobs.described() and step >= 3):
            break
        await asyncio.sleep(_WATCH_STEP)
    return Watched(revision, engine.jobs.described())
