"""The calls that change something. Long ones start a job and return it."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import Any

from qsync_tui.config.mappings import add_mapping
from qsync_tui.config.model import Subject
from qsync_tui.deliver import runner as delivering
from qsync_tui.engine.arguments import Ranges, order_of, scope_of, spans_of, strategies_named
from qsync_tui.engine.calls import call
from qsync_tui.engine.core import Engine
from qsync_tui.engine.jobs import Job
from qsync_tui.errors import QsyncError
from qsync_tui.monitor import alerts, schedule
from qsync_tui.monitor.upkeep import back_up
from qsync_tui.pull import runner as pulling
from qsync_tui.pull.context import Context
from qsync_tui.reconcile import accepting, check, rereading
from qsync_tui.reconcile.export import render_report
from qsync_tui.reconcile.listing import Choice, findings_page
from qsync_tui.store.runs import audit
from qsync_tui.times import show_span

Answer = dict[str, Any]


def _start(
    engine: Engine, context: Context, title: str, subjects: Collection[Subject], work: Callable[[], Awaitable[Any]]
) -> Answer:
    return engine.jobs.start(Job(title, context, subjects), work).describe()


def _audit(context: Context, action: str, detail: str) -> None:
    with context.database.write() as cursor:
        audit(cursor, context.clock.now(), context.actor, action, detail)


@call
async def pull(
    engine: Engine, context: Context, names: list[str], ranges: Ranges = (), gaps: bool = False, effect: bool = False
) -> Answer:
    """With `effect`, also says what the pull did to the findings."""
    config = context.config
    names = strategies_named(config, names)
    orders = {name: order_of(context, name, ranges, gaps) for name in names}
    for name in names:
        pulling.session_for(context, name)  # a variable that isn't set stops the command before any of it runs
    pairs = config.settings.reconciliations.items() if effect else ()
    touched = [name for name, pair in pairs if {pair.source.strategy, pair.target.strategy} & set(names)]

    async def work() -> Answer:
        before = {name: await check.open_findings(context, name) for name in touched}
        for name, order in orders.items():
            if order.spans:
                spans = ", ".join(show_span(span, config.zone) for span in order.spans[:5])
                await asyncio.to_thread(_audit, context, "rerun", f"{name} {spans}")
        tasks: dict[str, asyncio.Task[pulling.Pulled]] = {}

        async def one(name: str) -> pulling.Pulled:
            for other in config.dependencies(Subject("strategy", name)):
                if other.kind == "strategy" and other.name in tasks:
                    await asyncio.wait([tasks[other.name]])
            return await pulling.pull(context, name, orders[name])

        tasks |= {name: asyncio.create_task(one(name)) for name in names}
        results = await asyncio.gather(*tasks.values(), return_exceptions=True)  # one bad file stops no other pull
        if errors := [result for result in results if isinstance(result, BaseException)]:
            raise errors[0]
        effects = [await _effect(context, name, before[name]) for name in touched]
        return {
            "strategies": [pulling.described(context, task.result()) for task in tasks.values()],
            "effects": effects,
        }

    title = f"{'rerun' if ranges or gaps else 'pull'} {', '.join(names)}"
    return _start(engine, context, title, [Subject("strategy", name) for name in names], work)


async def _effect(context: Context, name: str, before: set[tuple[Any, ...]]) -> Answer:
    after = await check.open_findings(context, name)
    return {"name": name, "cleared": len(before - after), "new": len(after - before), "remain": len(after)}


@call
async def reconcile(
    engine: Engine,
    context: Context,
    name: str,
    ranges: Ranges = (),
    reread: bool = False,
    export: str | None = None,
    most: int | None = None,
) -> Answer:
    """`export` is a report's suffix; the client writes the file, with its own rights."""
    context.config.reconciliation(name)
    scope = scope_of(context, ranges)

    def report(summary: Answer) -> Answer:
        with context.database.read() as cursor:
            findings = findings_page(
                cursor, summary["id"], Choice(), context.config.zone, most=None if export else most
            )
            gone = cursor.rows("findings/changes", check=summary["id"], most=most or 1_000_000)
        whole = summary | {"findings": findings, "cleared_findings": gone}
        if export:
            whole["export"] = base64.b64encode(render_report(whole, export)).decode()
        return whole | {"findings": findings[:most]}

    async def work() -> Answer:
        spans = rereading.spans_for_range(context, name, scope) if reread else {}
        pulls = [pulling.described(context, pulled) for pulled in await rereading.reread(context, spans)]
        summary = await check.reconcile(context, name, scope, totals=bool(export))
        return await asyncio.to_thread(report, summary) | {"pulls": pulls}

    return _start(engine, context, f"reconcile {name}", _with_sides(context, name, reread), work)


def _with_sides(context: Context, name: str, reread: bool) -> list[Subject]:
    pair = context.config.reconciliation(name)
    sides = [Subject("strategy", side.strategy) for side in (pair.source, pair.target)]
    return [Subject("reconciliation", name), *(sides if reread else [])]


@call
async def recheck(engine: Engine, context: Context, name: str, choice: Answer) -> Answer:
    """Rereads what the chosen findings rest on."""
    subjects = _with_sides(context, name, reread=True)

    async def work() -> Answer:
        before = await check.open_findings(context, name)
        latest = await check.refresh(context, name)
        spans = await asyncio.to_thread(rereading.spans_for_findings, context, name, latest["id"], Choice(**choice))
        pulls = [pulling.described(context, pulled) for pulled in await rereading.reread(context, spans)]
        await check.reconcile(context, name, check.Scope())
        return {"strategies": pulls, "effects": [await _effect(context, name, before)]}

    return _start(engine, context, f"recheck {name}", subjects, work)


@call
async def accept(
    engine: Engine, context: Context, name: str, choice: Answer, reason: str, ranges: Ranges = (), undo: bool = False
) -> Answer:
    """Findings are picked by `choice`, among those of the range."""
    scope = scope_of(context, ranges)

    async def current() -> Answer:
        if scope.ranged:
            return await asyncio.to_thread(check.run_check, context, name, scope, automatic=True)
        return await check.refresh(context, name)

    latest = await current()
    # A range takes in every row that has no time, but accepting by a range must not.
    chosen = replace(Choice(**choice), timed=scope.ranged and not choice.get("keys"))
    count = await asyncio.to_thread(accepting.accept_findings, context, name, latest["id"], chosen, reason, undo)
    summary = await (check.reconcile(context, name, scope) if scope.ranged else current())
    return {"count": count, "verdict": summary["verdict"], "open": summary["open"]}


@call
def accept_gaps(engine: Engine, context: Context, name: str, ranges: Ranges, reason: str) -> Answer:
    context.config.strategy(name)
    return {"count": accepting.accept_gaps(context, name, spans_of(context, ranges or [(None, None)], 0), reason)}


@call
def map_value(engine: Engine, context: Context, table: str, value: str, code: str) -> Answer:
    with engine.database.writer.lock:  # two operators' edits of one file must not cross
        engine.reload()
        path = add_mapping(engine.config, table, value, code)
        engine.reload()
    _audit(context, "map", f"{table}: {value} → {code}")
    return {"file": str(path)}


@call
async def deliver(engine: Engine, context: Context, name: str, **dispatch: Any) -> Answer:
    context.config.delivery(name)
    title = f"{'deliver' if dispatch.get('send') else 'preview'} {name}"
    subjects = [Subject("delivery", name)]
    return _start(
        engine, context, title, subjects, lambda: delivering.deliver(context, name, delivering.Dispatch(**dispatch))
    )


@call
def mark_done(engine: Engine, context: Context, name: str, keys: list[str]) -> int:
    return delivering.mark_done(context, name, keys)


@call
def pause(engine: Engine, context: Context, names: list[str]) -> list[str]:
    return schedule.pause(context, names)


@call
def resume(engine: Engine, context: Context, names: list[str]) -> list[str]:
    return schedule.resume(context, names)


@call
def acknowledge(engine: Engine, context: Context, ids: list[int]) -> None:
    alerts.acknowledge(context, ids)


@call
async def cancel(engine: Engine, context: Context, id: str) -> None:
    engine.jobs.cancel(id)


@call
async def backup(engine: Engine, context: Context) -> Answer:
    """Leaves the copy in the engine's folder, for the client to move."""

    async def work() -> Answer:
        async with context.turns.locks["backup"]:
            path = engine.backups / f"copy-{context.clock.now()}.duckdb"
            try:
                await asyncio.to_thread(back_up, context, path)
            except QsyncError:
                path.unlink(missing_ok=True)
                raise
        return {"path": str(path), "database": str(engine.database.path)}

    return _start(engine, context, "backup", [], work)
