"""Pulls, and queries over what was pulled."""

import asyncio

from qsync_tui.api.kinds import Action, Entry, Trigger
from qsync_tui.api.pull_calls import (
    AcceptGaps,
    ExportSql,
    PlannedPull,
    PlannedWindow,
    PlanPull,
    Plans,
    Pull,
    Pulls,
    Sql,
    Table,
)
from qsync_tui.basics.sheets import write_rows
from qsync_tui.config.model import Subject
from qsync_tui.context import Context
from qsync_tui.engine.arguments import orders_of, require_not_an_input, spans_of
from qsync_tui.engine.calls import answers
from qsync_tui.engine.core import Engine
from qsync_tui.grammars.times import local, show_span
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pull_run import described, pull_in_order, require_key
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.stage.views import define_views
from qsync_tui.pull.window_runner import plan
from qsync_tui.reconcile.stored import operator_words
from qsync_tui.reconcile.stored.judgement import strategies_of
from qsync_tui.reconcile.stored.reconciliation_run import effect_since, open_findings
from qsync_tui.reconcile.stored.signatures import changed_since_signing, said_of
from qsync_tui.store import adhoc
from qsync_tui.wording.messages import joined, verbatim
from qsync_tui.wording.sentences.engine_sentences import Running


@answers
async def pull(engine: Engine, context: Context, request: Pull) -> Pulls:
    config = context.config
    orders = orders_of(context, request.names, request.ranges, request.gaps)
    for name in orders:  # a variable that isn't set stops the command before any of it runs
        require_key(config, name)
        context.source(name)
    touched = [
        name
        for name in config.settings.reconciliations
        if request.effect and orders.keys() & strategies_of(config, name)
    ]

    async def work() -> Pulls:
        before = {name: await open_findings(context, name) for name in touched}
        if request.ranges:
            await asyncio.to_thread(_audit_reruns, context, orders)
        outcomes = await pull_in_order(context, orders)
        signed = await asyncio.to_thread(changed_since_signing, context)
        return Pulls(
            [described(config, each) for each in outcomes],
            [await effect_since(context, name, before[name]) for name in touched],
            [
                said_of(each, config.zone)
                for each in signed
                if orders.keys() & strategies_of(config, each.reconciliation)
            ],
        )

    title = Running.job(Trigger.RERUN if request.ranges or request.gaps else Trigger.PULL, joined(orders))
    return await engine.jobs.run(context, title, [Subject(Entry.STRATEGY, name) for name in orders], work())


def _audit_reruns(context: Context, orders: dict[str, Order]) -> None:
    with context.database.write() as cursor:
        for name, order in orders.items():
            context.audit(
                cursor,
                Action.RERUN,
                verbatim(f"{name} {', '.join(show_span(span, context.config.zone) for span in order.spans[:5])}"),
            )


@answers
def plan_pull(engine: Engine, context: Context, request: PlanPull) -> Plans:
    zone = context.config.zone
    planned = []
    for name, order in orders_of(context, request.names, request.ranges, request.gaps).items():
        windows = [
            PlannedWindow(
                local(each.span.start, zone),
                local(each.span.end, zone),
                each.kind,
                each.span,
                show_span(each.span, zone, "%Y-%m-%d"),
            )
            for each in plan(context, name, order)
        ]
        planned.append(PlannedPull(name, windows))
    return Plans(planned)


@answers
def accept_gaps(engine: Engine, context: Context, request: AcceptGaps) -> int:
    context.config.strategy(request.name)
    return operator_words.accept_gaps(
        context, request.name, spans_of(context, request.ranges or [(None, None)], 0), request.reason
    )


def _prepare_views(context: Context, query: str) -> None:
    names = context.config.settings.strategies
    text = query.casefold()
    for name in names:
        bring_up_to_date(context, name)
    define_views(context, [name for name in names if "staged" in text and name.casefold() in text], query)


@answers
def sql(engine: Engine, context: Context, request: Sql) -> Table:
    _prepare_views(context, request.query)
    return adhoc.select(context.database, request.query, context.config.zone, request.seconds)


@answers
def export_sql(engine: Engine, context: Context, request: ExportSql) -> None:
    require_not_an_input(context.config, request.path)
    _prepare_views(context, request.query)
    zone = context.config.zone
    with adhoc.streamed(context.database, request.query, zone, request.seconds, suffix=request.suffix) as rows:
        write_rows(rows, context.file_to_send(request.suffix), request.suffix)
