"""Reconciliations, and working through their findings."""

import asyncio

import polars as pl
from msgspec.structs import replace

from qsync_tui.api import reconciliation_calls as api
from qsync_tui.api.kinds import Action, Entry, Trigger
from qsync_tui.api.pull_calls import Pulls
from qsync_tui.api.story_calls import Explain, Explanation
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.terminal_text import first_few
from qsync_tui.config.mappings import change_mapping
from qsync_tui.config.model import Subject
from qsync_tui.context import Context
from qsync_tui.engine.arguments import require_not_an_input, scope_of, until_of
from qsync_tui.engine.calls import answers
from qsync_tui.engine.core import Engine
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import iso, show_span, show_time
from qsync_tui.journal.approvals import FactsChanged
from qsync_tui.pull.pull_run import described
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.stage.value_counts import save_value_counts
from qsync_tui.reconcile import filters
from qsync_tui.reconcile.stored import (
    acceptances,
    explanations,
    hand_pairs,
    notes,
    operator_words,
    reconciliation_run,
    rereads,
)
from qsync_tui.reconcile.stored.judgement import Scope, strategies_of
from qsync_tui.reconcile.stored.snapshots import Snapshot, items_of, list_of, snapshots
from qsync_tui.reconcile.verdict import money_in
from qsync_tui.reports.report_files import write_reports
from qsync_tui.reports.run_report import Reporting
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.close_sentences import Approving, Close
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.reconciliation_sentences import Accepting, Filter


def _subjects(context: Context, name: str, *, reread: bool) -> list[Subject]:
    strategies = strategies_of(context.config, name)
    return [Subject(Entry.RECONCILIATION, name), *(Subject(Entry.STRATEGY, each) for each in strategies if reread)]


@answers
async def reconcile(engine: Engine, context: Context, request: api.Reconcile) -> api.Report:
    name = request.name
    scope = scope_of(context, request.range)
    filters.parse(request.choice.filter)
    for export in request.exports:
        require_not_an_input(context.config, export.path)

    def report(checked: reconciliation_run.Checked) -> api.Report:
        reporting = Reporting(context, checked.snapshot, pulls=checked.pulls)
        for export in request.exports:
            write_reports(export, context.file_to_send(export.suffix), [reporting.report(export, request.choice)])
        return reporting.reply(request.choice, request.most)

    async def work() -> api.Report:
        spans = await asyncio.to_thread(rereads.of_range, context, name, scope) if request.reread else None
        by_day = any(export.suffix in (".xlsx", ".html") for export in request.exports)
        checked = await reconciliation_run.reconcile(context, name, scope, reread=spans, by_day=by_day)
        return await asyncio.to_thread(report, checked)

    title = Running.job(Trigger.RECONCILE, name)
    return await engine.jobs.run(context, title, _subjects(context, name, reread=request.reread), work())


@answers
async def export_findings(engine: Engine, context: Context, request: api.ExportFindings) -> int:
    def write(snapshot: Snapshot) -> int:
        export = request.export
        reporting = Reporting(context, snapshot)
        write_reports(export, context.file_to_send(export.suffix), [reporting.report(export, request.choice)])
        return reporting.count(request.choice)

    async def work() -> int:
        by_day = request.export.suffix in (".xlsx", ".html") and not request.export.void_list
        return await asyncio.to_thread(write, await reconciliation_run.refresh(context, request.name, by_day=by_day))

    require_not_an_input(context.config, request.export.path)
    return await engine.jobs.run(
        context, Running.job(Running.export(), request.name), _subjects(context, request.name, reread=False), work()
    )


async def _chosen(context: Context, name: str, snapshot: Snapshot, choice: api.Choice) -> pl.DataFrame:
    return await asyncio.to_thread(lambda: list_of(context, name, snapshot).chosen(choice, context.clock.now()))


@answers
async def recheck(engine: Engine, context: Context, request: api.Recheck) -> Pulls:
    name = request.name

    async def work() -> Pulls:
        before = await reconciliation_run.open_findings(context, name)
        chosen = await _chosen(context, name, await reconciliation_run.refresh(context, name), request.choice)
        spans = await asyncio.to_thread(rereads.of_findings, context, name, chosen)
        checked = await reconciliation_run.reconcile(context, name, Scope(), reread=spans)
        return Pulls(
            [described(context.config, each) for each in checked.pulls],
            [await reconciliation_run.effect_since(context, name, before)],
        )

    return await engine.jobs.run(
        context, Running.job(Running.recheck(), name), _subjects(context, name, reread=True), work()
    )


def _in_words(context: Context, count: int, choice: api.Choice, scope: Scope | None = None) -> Message:
    parts: list[object] = [choice.filter] if choice.filter else []
    if choice.keys:
        parts.append(first_few(choice.keys, 5))
    if choice.ids:
        parts.append(Filter.marked())
    if scope and scope.ranged:
        parts.append(show_span(Span(scope.start or 0, scope.end or FOREVER), context.config.zone, "%Y-%m-%d"))
    return Accepting.findings(count, joined(parts, "; ") if parts else Filter.all())


async def _shown(engine: Engine, context: Context, request: api.Accept, scope: Scope) -> Snapshot:
    """A group is taken as it was last shown, so that nothing is accepted unseen."""
    if request.undo or context.grant or (request.choice.keys and not request.shown):
        return await _latest(engine, context, request.name, request.shown, scope)

    def last_shown() -> Snapshot:
        with context.database.read() as cursor:
            kept = snapshots(cursor, request.name, id=request.shown)
        if found := next((each for each in kept if request.shown or each.by_hand), None):
            return found
        raise UsageError(Accepting.no_longer_shown() if request.shown else Accepting.not_shown(request.name))

    return await asyncio.to_thread(last_shown)


async def _latest(
    engine: Engine, context: Context, name: str, shown: int | None, scope: Scope | None = None
) -> Snapshot:
    """A screen's action in the middle of a pull leaves the findings as they were: half a pull would make false ones."""

    def kept() -> Snapshot | None:
        with context.database.read() as cursor:
            return next(iter(snapshots(cursor, name, id=shown)), None)

    held = await asyncio.to_thread(kept) if shown and engine.sides_being_read(name) else None
    return held or await reconciliation_run.refresh(context, name, scope)


@answers
async def accept(engine: Engine, context: Context, request: api.Accept) -> api.Changed:
    name = request.name
    scope = scope_of(context, request.range)
    context.config.reconciliation(name)
    shown = await _shown(engine, context, request, scope)
    chosen = (await _chosen(context, name, shown, _narrowed(context, request, scope))).filter(filters.IS_FINDING)
    if request.undo:
        chosen, acceptance = await asyncio.to_thread(_reopen, context, request, scope, chosen)
    else:
        acceptance = await asyncio.to_thread(_accept, context, request, scope, shown, chosen)
    now = (await _latest(engine, context, name, request.shown, _scope_of(shown))).summary
    period = show_span(Span(*now.picked), context.config.zone, "%Y-%m-%d") if now.ranged and now.picked else None
    return api.Changed(len(chosen), money_in(chosen), now.verdict, now.open, acceptance, period)


def _narrowed(context: Context, request: api.Accept, scope: Scope) -> api.Choice:
    """A range takes in every row that has no time, but accepting by a range must not."""
    terms = [request.choice.filter]
    is_named = bool(request.choice.keys or context.grant)
    for sign, edge in ((">=", scope.start), ("<", scope.end)):
        if edge and not is_named:
            terms.append(f"time{sign}{iso(edge, context.config.zone)}")
    if not (request.undo or (request.until and is_named)):  # a finding that is named may be carried for longer
        terms.append("is:open")
    return replace(request.choice, filter=" ".join(terms))


def _reopen(context: Context, request: api.Accept, scope: Scope, chosen: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    chosen, rows = acceptances.to_reopen(context, request.name, chosen)
    if chosen.is_empty():
        raise UsageError(Accepting.none_accepted(request.name))
    what = _in_words(context, len(chosen), request.choice, scope)
    return chosen, acceptances.reopen_findings(context, request.name, chosen, rows, what, request.reason)


def _accept(context: Context, request: api.Accept, scope: Scope, shown: Snapshot, chosen: pl.DataFrame) -> int:
    if chosen.is_empty():
        raise (
            FactsChanged(Approving.facts_changed()) if context.grant else UsageError(Accepting.none_open(request.name))
        )
    if not context.grant:
        _require_as_last_shown(context, request, shown, chosen)
    choice = api.Choice(keys=chosen["key"].head(6).to_list()) if context.grant else request.choice
    what = _in_words(context, len(chosen), choice, scope)
    until = until_of(context, request.until)
    if until:
        what = Close.carried_until(what, show_time(until - 1, context.config.zone, "%Y-%m-%d"))
    edges = _scope_of(shown)
    exact = replace(request, range=(edges.start or None, edges.end), until=until)
    return acceptances.accept_findings(context, exact, shown, chosen, what)


def _require_as_last_shown(context: Context, request: api.Accept, latest: Snapshot, chosen: pl.DataFrame) -> None:
    """A key is accepted as it is now, unless the operator last saw it otherwise."""
    with context.database.read() as cursor:
        seen = next((each for each in snapshots(cursor, request.name) if each.by_hand), None)
        if request.shown or not seen or seen.id == latest.id:
            return
        before = items_of(cursor, seen, "kind", "key", "amount", "facts").filter(filters.IS_FINDING)
    columns = ["kind", "key", "amount", "facts"] if seen.settings == latest.settings else ["kind", "key", "amount"]
    changed = chosen.join(before, on="key", how="semi").join(before, on=columns, how="anti", nulls_equal=True)
    if len(changed):
        raise UsageError(Accepting.changed_since_shown(changed["key"][0], request.name))


def _scope_of(snapshot: Snapshot) -> Scope:
    start, end = snapshot.summary.picked or (0, FOREVER)
    if not snapshot.ranged:
        return Scope()
    return Scope(start, None if end == FOREVER else end)


@answers
def accept_doubt(engine: Engine, context: Context, request: api.AcceptDoubt) -> list[Message]:
    return operator_words.accept_doubt(context, request)


@answers
async def accept_documents(engine: Engine, context: Context, request: api.AcceptDocuments) -> None:
    context.config.reconciliation(request.name)
    await asyncio.to_thread(
        operator_words.accept_documents, context, request, await reconciliation_run.refresh(context, request.name)
    )


@answers
async def note(engine: Engine, context: Context, request: api.Note) -> int:
    context.config.reconciliation(request.name)
    snapshot = await _latest(engine, context, request.name, request.shown)
    chosen = await _chosen(context, request.name, snapshot, request.choice)
    if chosen.is_empty() or set(request.choice.keys or ()) - {*chosen["key"], *chosen["keys"].explode()}:
        raise UsageError(Accepting.none_fits(request.name))
    await asyncio.to_thread(notes.note, context, request, chosen, _in_words(context, len(chosen), request.choice))
    return len(chosen)


@answers
async def pair(engine: Engine, context: Context, request: api.Pair) -> api.Changed:
    for side in context.config.reconciliation(request.name).sides:
        await asyncio.to_thread(bring_up_to_date, context, side.strategy)
    await asyncio.to_thread(hand_pairs.unpair if request.undo else hand_pairs.pair, context, request)
    summary = (await _latest(engine, context, request.name, request.shown)).summary
    return api.Changed(1, [], summary.verdict, summary.open)


@answers
def map_values(engine: Engine, context: Context, request: api.Map) -> api.Mapped:
    # Notes what had no code, so that those rows' cause becomes `was_unmapped`.
    for name, fields in context.config.mapped_fields.items():
        if any(table == request.table for _, table in fields):
            bring_up_to_date(context, name)
            save_value_counts(context.database, context.config, name)
    with context.turns.editing:  # two operators' edits of one file must not cross
        engine.reload()
        before = engine.config.mappings.get(request.table, {})
        codes = dict(request.pairs)
        path = change_mapping(engine.config, request.table, codes, replace=request.replace)
        engine.reload()
    changes = {value: code for value, code in codes.items() if before.get(value) != code}
    with context.database.write() as cursor:
        for value, code in changes.items() if len(changes) <= 100 else [(f"{len(changes):,}", "…")]:
            context.audit(
                cursor,
                Action.MAP if code else Action.UNMAP,
                General.labelled(request.table, f"{value} → {code or '∅'}"),
            )
    return api.Mapped(str(path), len(changes.keys() - before.keys()), len(changes.keys() & before.keys()))


@answers
async def explain(engine: Engine, context: Context, request: Explain) -> Explanation:
    return await explanations.explain(context, request)
