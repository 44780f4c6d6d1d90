"""What an operator may ask of a delivery, and which rows that means."""

import asyncio
from collections.abc import Sequence

from qsync_tui.api.delivery_calls import Deliver, MarkDone
from qsync_tui.api.kinds import Action
from qsync_tui.basics.digests import digest
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.deliver import plans
from qsync_tui.deliver.recorder import Recorder, session_of, target_of
from qsync_tui.journal import approvals, copy, file
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import load_state
from qsync_tui.reconcile.stored.reconciliation_run import refresh
from qsync_tui.reconcile.stored.search import rows_called
from qsync_tui.reconcile.stored.snapshots import list_of
from qsync_tui.store import outbox
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.delivery_sentences import Sending
from qsync_tui.wording.sentences.general_sentences import General


async def plan_of(context: Context, request: Deliver) -> plans.Plan:
    name = context.config.delivery(request.name).reconciliation
    _check(context.config, request, name)
    if not context.scheduled:
        await asyncio.to_thread(_require_in_source, context, name, request.keys)
    if request.plan is not None:
        return await asyncio.to_thread(plans.load, context, request.name, request.plan)
    named = bool(request.keys)
    if not request.choice:
        return plans.Plan(list(dict.fromkeys(request.keys)) or None, named, request.resend)
    found = await asyncio.to_thread(list_of, context, name, await refresh(context, name))
    chosen = await asyncio.to_thread(found.chosen, request.choice, context.clock.now())
    keys = chosen["key"].drop_nulls().unique(maintain_order=True)
    return plans.Plan([key for key in keys if not named or key in request.keys], named, request.resend)


def _check(config: Config, request: Deliver, reconciliation: str) -> None:
    if request.resend and not request.keys:
        raise UsageError(Sending.resend_needs_key())
    if request.plan is not None and (request.keys or request.choice):
        raise UsageError(Sending.plan_alone())
    for name in config.with_inputs(config.reconciliation(reconciliation).target.strategy):
        if config.strategy(name).file:
            raise UsageError(Sending.target_is_file(name))


def _require_in_source(context: Context, name: str, keys: Sequence[str]) -> None:
    """A mistyped key, or a source that was never read, must not look like a run with nothing left to send."""
    source = context.config.reconciliation(name).source
    bring_up_to_date(context, source.strategy)
    with context.database.read() as cursor:
        if not load_state(cursor, context.config, source.strategy).coverage.stretches:
            raise UsageError(Sending.never_pulled(source.strategy))
        for key in keys:
            if not any((row.key or row.id) == key for row in rows_called(cursor, context.config, source, key)):
                raise UsageError(Sending.no_such_key(source.strategy, key))


async def mark_done(context: Context, request: MarkDone) -> int:
    def mark() -> int:
        recorder = Recorder(
            context, request.name, target_of(context, request.name, session_of(context, request.name)), 0
        )
        with context.database.read() as cursor:
            unfinished = {
                last.key: last for last in outbox.latest(cursor, recorder.target) if not last.done or last.midway
            }
        if not request.keys or not unfinished.keys() >= set(request.keys):
            raise UsageError(Sending.done_needs_key(joined(list(unfinished)[:5]) if unfinished else "–"))
        finished = [unfinished[key] for key in dict.fromkeys(request.keys)]
        facts = digest([(last.key, last.step, last.digest) for last in finished])
        what = Approving.to_finish(request.name, joined(request.keys))
        approvals.require(context, approvals.Asked(Action.DELIVER, request.name, request, facts, what))
        with context.database.write() as cursor:
            context.audit(cursor, Action.DONE, General.labelled(request.name, joined(request.keys)))
        recorder.confirm(finished, Sending.finished_by_hand(context.actor))
        copy.sync(context)
        return len(finished)

    async with file.held(context):
        return await asyncio.to_thread(mark)
