"""One run of one strategy, from its plan to its line in the ledger."""

import asyncio
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

from msgspec import Struct

from qsync_tui.api import pull_calls as api
from qsync_tui.api.kinds import DoubtCode, Entry, RunStatus, Status, WindowKind
from qsync_tui.api.protocol import Progress
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config, Subject
from qsync_tui.connectors.http.session import QuietHours
from qsync_tui.connectors.source import Traffic
from qsync_tui.context import Context
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.cells import Cell
from qsync_tui.grammars.field_paths import dig
from qsync_tui.grammars.spans import Span, merged
from qsync_tui.pull.balances import check_balances
from qsync_tui.pull.follow_ups import FollowUp
from qsync_tui.pull.plan.windows import Order, ParentRow, Window
from qsync_tui.pull.read import lessons
from qsync_tui.pull.read.window import WindowRead
from qsync_tui.pull.stage.restage import bring_up_to_date, start_over_if_moved
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.pull.stage.value_counts import save_value_counts
from qsync_tui.pull.stage.views import define_views, export_rows
from qsync_tui.pull.state import balance_gaps, inputs_digest, load_state, save_state
from qsync_tui.pull.undated_rows import read_undated
from qsync_tui.pull.window_runner import Outcome, Runner, coverage_of, plan
from qsync_tui.store.runs import Run
from qsync_tui.store.settled_doubts import Doubt, raise_doubt, settled
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.config_sentences import Setting
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.pull_sentences import Gap

_TALLIES = ("received", "new", "changed", "unchanged", "deleted", "late", "lacking")
_PARENTS_AT_ONCE = 25


class _Parent(Struct):
    parent: str
    digest: str | None
    data: str | None


def require_key(config: Config, name: str) -> None:
    if config.strategy(name).request and not config.strategy(name).key:
        raise UsageError(Setting.needs_key(name))


async def pull(context: Context, name: str, order: Order) -> Outcome:
    require_key(context.config, name)
    progress = context.progress[name] = Progress(name)
    # Two catch-ups would read the same windows. A rerun names its own, and needn't queue behind a backfill.
    queues = not order.spans or context.config.strategy(name).inputs
    async with (
        context.turns.locks["catch up", name] if queues else nullcontext(),
        context.run(Subject(Entry.STRATEGY, name), order.trigger) as run,
    ):
        runner = Runner(context, name, run.id, progress)
        try:
            windows = await asyncio.to_thread(_prepare, runner, order)
            learned_before = frozenset(runner.reading.learned)
            await _read(runner, windows, order)
            await _read_overturned(runner, learned_before)
            await read_undated(runner, order)
            await FollowUp(runner).run(order)
            await asyncio.to_thread(_check_balances, runner)
        except QuietHours:
            runner.outcome.deferred = True
        finally:
            _fill_in(run, runner.outcome, runner.reading.source.traffic)
        await asyncio.to_thread(_finish, runner, run)
    return runner.outcome


async def _read(runner: Runner, windows: list[Window], order: Order) -> None:
    if runner.strategy.parent and windows:
        await _read_details(runner, windows[0], order)
    else:
        await runner.read_all(windows)


async def _read_overturned(runner: Runner, learned_before: frozenset[str]) -> None:
    """Reads again the windows that were judged before a later reply showed how to judge them."""
    context, learned, outcome = runner.context, runner.reading.learned, runner.outcome
    reads = [done.read for done in (*outcome.windows.values(), *outcome.others)]
    spans = [read.window.span for read in reads if lessons.any_overturned(read.premises, learned)]
    if lessons.overturned(learned) & learned_before:  # any window of an earlier pull may rest on it
        spans += [stretch.span for stretch in (await asyncio.to_thread(coverage_of, context, runner.name)).stretches]
    if spans:
        order = Order(merged(spans))
        outcome.others.clear()
        outcome.windows = {span: done for span, done in outcome.windows.items() if span.without(spans)}
        await _read(runner, await asyncio.to_thread(plan, context, runner.name, order), order)
    if outcome.status is not RunStatus.FAILED:
        lessons.mark_reread(learned)


def _prepare(runner: Runner, order: Order) -> list[Window]:
    context, name, reading = runner.context, runner.name, runner.reading
    for each in context.config.with_inputs(name):
        bring_up_to_date(context, each)
    start_over_if_moved(context, name, reading.source.address)
    with context.database.read() as cursor:
        reading.learned |= {
            fact for fact in load_state(cursor, context.config, name).learned if not fact.startswith("export=")
        }
        reading.settled |= settled(cursor, name).keys()
        runner.inputs = inputs_digest(cursor, context.config, name)
    if runner.strategy.reads_staged:
        define_views(context, context.config.inputs_of(name), runner.strategy.query)
    return plan(context, name, order)


def _check_balances(runner: Runner) -> None:
    context, name = runner.context, runner.name
    check_balances(context, name)
    with context.database.read() as cursor:
        frontier = load_state(cursor, context.config, name).coverage.frontier if runner.strategy.balance else 0
        gaps = (gap.cut_to(Span(gap.start, frontier)) for gap in balance_gaps(cursor, context.config, name))
        runner.outcome.breaks = [gap for gap in gaps if gap.status is Status.GAP]


def _finish(runner: Runner, run: Run) -> None:
    context, name, outcome = runner.context, runner.name, runner.outcome
    with context.database.read() as cursor:
        state = load_state(cursor, context.config, name)
    if outcome.questions or not runner.reading.learned <= state.learned:
        with context.database.write() as cursor:
            state = load_state(cursor, context.config, name)
            save_state(cursor, context.config, name, replace(state, learned=state.learned | runner.reading.learned))
            for doubt in outcome.questions:
                raise_doubt(cursor, name, doubt)
    if any(outcome.counts[count] for count in ("new", "changed", "deleted")):
        save_value_counts(context.database, context.config, name)
    if outcome.status is RunStatus.COMPLETE:
        export_rows(context, name)
    run.lag = context.clock.now() - cursor_at if (cursor_at := state.coverage.cursor) else None


async def _read_details(runner: Runner, whole: Window, order: Order) -> None:
    """Asks about each new or changed parent. Together their reads make the strategy's one window."""
    context = runner.context
    parents = await asyncio.to_thread(_parents_to_read, runner, every=bool(order.spans))
    groups = (tuple(parents[start : start + _PARENTS_AT_ONCE]) for start in range(0, len(parents), _PARENTS_AT_ONCE))
    await runner.read_all([Window(whole.span, WindowKind.DETAILS, parents=group) for group in groups])
    summary = WindowRead(whole, context.clock.now(), inputs=runner.inputs)
    if short := [done.read for done in runner.outcome.others if not done.read.is_whole]:
        summary.status, summary.reason = _verdict_on(short)
    elif doubt := await asyncio.to_thread(_parent_field_unseen, runner):
        summary.status = Status.GAP
        summary.reason = doubt.asked_of(runner.name)
        summary.doubt = doubt
    await runner.commit(summary)


def _verdict_on(short: list[WindowRead]) -> tuple[Status, Message | None]:
    """One for all the reads of details that fell short. It gives the first reason, and counts the other parents."""
    status = Status.FAILED if any(read.status is Status.FAILED for read in short) else Status.GAP
    others = sum(len(read.window.parents) - len(read.parents) for read in short) - 1
    return status, General.and_more(short[0].reason, others) if others else short[0].reason


def _parent_field_unseen(runner: Runner) -> Doubt | None:
    """A misspelt field would ask for nothing, and so miss nothing."""
    assert runner.strategy.parent
    config, field = runner.context.config, runner.strategy.parent[1].field
    [source] = config.inputs_of(runner.name)
    with runner.context.database.read() as cursor:
        unseen = cursor.number("values.unseen", strategy=source, cell=config.cells[source].index(Cell(field)))
    doubt = Doubt(DoubtCode.FIELD_UNSEEN, f"{source} {field}", Gap.parent_field_unseen(source, field))
    return doubt if unseen and (doubt.code, doubt.facts) not in runner.reading.settled else None


def _parents_to_read(runner: Runner, *, every: bool) -> list[ParentRow]:
    assert runner.strategy.parent
    config, field = runner.context.config, runner.strategy.parent[1].field
    [source] = config.inputs_of(runner.name)
    stager = Stager(config, source)
    with runner.context.database.read() as cursor:
        every = every or not load_state(cursor, config, runner.name).coverage.stretches
        values = {
            "strategy": runner.name,
            "input": source,
            "cell": config.cells[source].index(Cell(field)),
            "every": every,
        }
        rows = cursor.rows(_Parent, "ledger.parents", **values)
    as_sent = (dig(stager.document(exact_json.loads(row.data), {}), field) if row.data else None for row in rows)
    return [
        ParentRow(row.parent, row.digest, value if isinstance(value, int) else row.parent)
        for row, value in zip(rows, as_sent, strict=True)
    ]


def count_traffic(run: Run, traffic: Traffic) -> None:
    run.requests = traffic.requests
    run.errors = traffic.errors
    run.latency = traffic.milliseconds // (traffic.requests or 1)


def _fill_in(run: Run, outcome: Outcome, traffic: Traffic) -> None:
    run.status = outcome.status
    run.windows = len(outcome.windows)
    outcome.requests = traffic.requests
    run.said = next((gap.reason for gap in outcome.gaps), None)
    for name in _TALLIES:
        setattr(run, name, outcome.counts[name])
    count_traffic(run, traffic)


async def pull_in_order(context: Context, orders: dict[str, Order]) -> list[Outcome]:
    """All at once, but each after those that it depends on. One bad file stops no other pull."""
    tasks: dict[str, asyncio.Task[Outcome]] = {}

    async def one(name: str) -> Outcome:
        for other in context.config.dependencies(Subject(Entry.STRATEGY, name)):
            if other.kind is Entry.STRATEGY and other.name in tasks:
                await asyncio.wait([tasks[other.name]])
        return await pull(context, name, orders[name])

    tasks |= {name: asyncio.create_task(one(name)) for name in orders}
    await asyncio.gather(*tasks.values(), return_exceptions=True)
    return [task.result() for task in tasks.values()]


def described(config: Config, outcome: Outcome) -> api.Pulled:
    gaps = [gap.described(config.zone) for gap in outcome.gaps]
    notes = Counter(note for done in (*outcome.windows.values(), *outcome.others) for note in done.read.notes)
    questions = [doubt.asked_of(outcome.strategy) for doubt in outcome.questions]
    counts = {name: outcome.counts[name] for name in _TALLIES}
    said = [*questions, *(note for note, _ in notes.most_common(8))]
    return api.Pulled(outcome.strategy, outcome.status, len(outcome.windows), gaps, notes=said, **counts)
