"""Deliveries."""

from qsync_tui.api.delivering import Deliver, Delivered, MarkDone
from qsync_tui.api.kinds import Entry, Trigger
from qsync_tui.config.model import Subject
from qsync_tui.context import Context
from qsync_tui.deliver import requests, runner
from qsync_tui.display.sentences.engine import Running
from qsync_tui.engine.calls import answers
from qsync_tui.engine.core import Engine


@answers
async def deliver(engine: Engine, context: Context, request: Deliver) -> Delivered:
    sides = context.config.reconciliation(context.config.delivery(request.name).reconciliation).sides
    subjects = [Subject(Entry.DELIVERY, request.name), *(Subject(Entry.STRATEGY, side.strategy) for side in sides)]
    title = Running.job(Trigger.DELIVER if request.send else Trigger.PREVIEW, request.name)
    return await engine.jobs.run(context, title, subjects, runner.deliver(context, request))


@answers
async def mark_done(engine: Engine, context: Context, request: MarkDone) -> int:
    return await requests.mark_done(context, request)
