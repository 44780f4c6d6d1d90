"""The calls behind the commands that only read."""

import base64
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from qsync_tui import __version__
from qsync_tui.engine.arguments import Ranges, order_of, strategies_named
from qsync_tui.engine.calls import call
from qsync_tui.engine.core import Engine
from qsync_tui.errors import UsageError
from qsync_tui.monitor.health import status_of
from qsync_tui.pull.context import Context
from qsync_tui.pull.runner import plan as plan_pull
from qsync_tui.reconcile import story
from qsync_tui.reconcile.check import latest_check
from qsync_tui.reconcile.export import render_void_list
from qsync_tui.reconcile.listing import Choice, findings_page
from qsync_tui.store import adhoc
from qsync_tui.times import iso, show_span

Answer = dict[str, Any]


@call
def status(engine: Engine, context: Context) -> Answer:
    health, alerts = engine.review(context)
    zone = context.config.zone
    jobs = [job.describe() for job in engine.jobs.running if not job.background]
    about = {"pid": os.getpid(), "version": __version__, "scheduler": engine.serving, "jobs": jobs}
    opened = [alert | {"opened": iso(alert["opened"], zone)} for alert in alerts]
    return {"engine": about | {"database": str(engine.database.path)}, **status_of(health), "alerts": opened}


@call
def plan(engine: Engine, context: Context, names: list[str], ranges: Ranges = (), gaps: bool = False) -> Answer:
    zone, planned = context.config.zone, []
    for name in strategies_named(context.config, names):
        windows = [
            {"from": iso(window.span.start, zone), "to": iso(window.span.end, zone), "kind": window.kind}
            | {"span": window.span, "label": show_span(window.span, zone, "%Y-%m-%d")}
            for window in plan_pull(context, name, order_of(context, name, ranges, gaps))
        ]
        planned.append({"name": name, "windows": windows})
    return {"strategies": planned}


@call
def sql(engine: Engine, context: Context, query: str, seconds: float) -> Answer:
    return adhoc.select(context.database, query, context.config.zone, seconds)


@call
async def explain(
    engine: Engine, context: Context, text: str, field: str | None = None, within: str | None = None
) -> Answer:
    return await story.explain(context, text, field, within)


@call
def require_not_an_input(engine: Engine, context: Context, path: str) -> None:
    config = context.config
    staged = [config.resolve(each.file) for each in config.settings.strategies.values() if each.file]
    if Path(path).resolve() in {each.resolve() for each in (*config.files, *staged)}:
        raise UsageError(f"That would overwrite {Path(path).name}, which the config reads. Choose another name.")


@call
def void_list(engine: Engine, context: Context, name: str, suffix: str, choice: Answer, ranged: bool = False) -> Answer:
    """From the latest findings."""
    with context.database.read() as cursor:
        summary = latest_check(cursor, name, ranged=ranged) or {"id": 0, "compared": []}
        findings = findings_page(
            cursor, summary["id"], replace(Choice(**choice), kind="duplicate"), context.config.zone
        )
    content = render_void_list(summary | {"findings": findings}, suffix)
    return {"export": base64.b64encode(content).decode(), "keys": sum(not each["accepted"] for each in findings)}
