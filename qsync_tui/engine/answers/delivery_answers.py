"""Deliveries."""

from qsync_tui.api.delivery_calls import Deliver, Delivered, MarkDone
from qsync_tui.api.kinds import Entry, Trigger
from qsync_tui.config.model import Subject
from qsync_tui.context import Context
from qsync_tui.engine.calls import answers
from qsync_tui.engine.core import Engine
from qsync_tui.wording.sentences.engine_sentences import Running


@answers
async def deliver(engine: Engine, context: Context, request: Deliver) -> Delivered:
    from qsync_tui.deliver import delivery_run  # slow to load, and many sites deliver nothing

    sides = context.config.reconciliation(context.config.delivery(request.name).reconciliation).sides
    subjects = [Subject(Entry.DELIVERY, request.name), *(Subject(Entry.STRATEGY, side.strategy) for side in sides)]
    title = Running.job(Trigger.DELIVER if request.send else Trigger.PREVIEW, request.name)
    return await engine.jobs.run(context, title, subjects, delivery_run.deliver(context, request))


@answers
async def mark_done(engine: Engine, context: Context, request: MarkDone) -> int:
    from qsync_tui.deliver import delivery_requests

    return await delivery_requests.mark_done(context, request)
