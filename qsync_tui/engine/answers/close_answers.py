"""Sign-offs and approvals."""

import asyncio
from dataclasses import replace

import msgspec

from qsync_tui.api import close_calls as api
from qsync_tui.api.delivery_calls import Delivered
from qsync_tui.api.engine_calls import Approval
from qsync_tui.api.kinds import Action, Entry, Verdict
from qsync_tui.api.protocol import decode
from qsync_tui.api.reconciliation_calls import Choice, Export, Report, Summary
from qsync_tui.basics.errors import UsageError, Waits
from qsync_tui.config.model import Subject
from qsync_tui.context import SCHEDULER, Context, Grant
from qsync_tui.engine.arguments import require_not_an_input, scope_of
from qsync_tui.engine.calls import HANDLERS, answers
from qsync_tui.engine.core import Engine
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import show_time
from qsync_tui.journal import approvals
from qsync_tui.journal.decisions import require_reason
from qsync_tui.reconcile.stored import reconciliation_run, rereads, signatures
from qsync_tui.reconcile.stored.judgement import Scope, strategies_of
from qsync_tui.reports.report_files import write_reports
from qsync_tui.reports.run_report import Reporting
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.close_sentences import Approving, Close
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.reconciliation_sentences import Check


@answers
async def sign(engine: Engine, context: Context, request: api.Sign) -> api.Signing:
    names = list(dict.fromkeys(request.names))
    scope = scope_of(context, request.range)
    if scope.start is None or scope.end is None:
        raise UsageError(Check.needs_range())
    span = Span(scope.start, scope.end)
    require_reason(request.reason)
    for export in request.exports:
        require_not_an_input(context.config, export.path)
        if export.suffix == ".csv" and len(names) > 1:
            raise UsageError(Check.one_csv())

    async def work() -> api.Signing:
        read: set[str] = set()
        checks = [await _check(context, name, scope, read) for name in names]
        return await asyncio.to_thread(_conclude, context, request, span, checks)

    subjects = [Subject(Entry.RECONCILIATION, name) for name in names]
    subjects += [Subject(Entry.STRATEGY, each) for name in names for each in strategies_of(context.config, name)]
    return await engine.jobs.run(context, Running.job(Action.SIGN_OFF, joined(names)), subjects, work())


async def _check(context: Context, name: str, scope: Scope, read: set[str]) -> reconciliation_run.Checked:
    spans = await asyncio.to_thread(rereads.for_signing, context, name, scope, read)
    checked = await reconciliation_run.reconcile(context, name, scope, reread=spans, by_day=True, lists_rows=True)
    read.update(outcome.strategy for outcome in checked.pulls if not outcome.shortfalls)
    return checked


def _conclude(context: Context, request: api.Sign, span: Span, checks: list[reconciliation_run.Checked]) -> api.Signing:
    summaries: list[Summary] = [each.snapshot.summary for each in checks]
    waits: Message | None = None
    if all(summary.verdict is Verdict.PASS for summary in summaries):
        try:
            summaries = _signed(context, request, span, checks)
        except Waits as error:
            waits = error.said
    is_signed = summaries[0].sign_off is not None
    parts = [Reporting(context, it.snapshot, summary, it.pulls) for it, summary in zip(checks, summaries, strict=True)]
    for export in request.exports:
        _send(context, export, parts if is_signed or export.suffix == ".json" else [])
    reports: list[Report] = [each.reply(Choice(), request.most) for each in parts]
    return api.Signing(reports, is_signed, waits)


def _signed(context: Context, request: api.Sign, span: Span, checks: list[reconciliation_run.Checked]) -> list[Summary]:
    earlier = signatures.looked_at_again(context, request.names)
    made = signatures.sign_off(context, request, span, [(each.snapshot, each.rows) for each in checks])
    signed = []
    for checked, own in zip(checks, made, strict=True):
        summary = checked.snapshot.summary
        replaced = (each for each in earlier if each.reconciliation == summary.name and each.span == span)
        notes = [
            Close.signed_before(each.actor, show_time(each.made_at, context.config.zone, "%Y-%m-%d"))
            for each in replaced
        ]
        signed.append(msgspec.structs.replace(summary, sign_off=own, notes=[*summary.notes, *notes]))
    return signed


def _send(context: Context, export: Export, parts: list[Reporting]) -> None:
    path = context.file_to_send(export.suffix)
    if parts:
        write_reports(export, path, [each.report(export, Choice()) for each in parts])
    else:
        path.touch()


@answers
async def approve(engine: Engine, context: Context, request: api.Approve) -> api.Approved:
    kept = await asyncio.to_thread(approvals.take, context, request.id, Action.APPROVE)
    handler = HANDLERS[kept.call]
    call = decode(kept.request, handler.request)
    granted = replace(
        context, actor=kept.actor, scheduled=kept.actor == SCHEDULER, grant=Grant(context.actor, kept.facts)
    )
    try:
        if isinstance(call, api.Sign):
            call = msgspec.structs.replace(call, exports=request.exports)
        elif request.exports:
            raise UsageError(Approving.nothing_to_export())
        reply = await handler(engine, granted, call)
    except approvals.FactsChanged:
        raise
    except BaseException:  # as when a system is down: nothing is wrong with the request
        await asyncio.to_thread(approvals.put_back, context, kept.id)
        raise
    approval = kept.described(context.config)
    if isinstance(reply, Delivered):
        return api.Approved(approval, bool(reply.sent) and not reply.failed, delivered=reply)
    if isinstance(reply, api.Signing):
        return api.Approved(approval, reply.signed, signing=reply)
    return api.Approved(approval, True)


@answers
def refuse(engine: Engine, context: Context, request: api.Refuse) -> Approval:
    return approvals.take(context, request.id, Action.REFUSE).described(context.config)
