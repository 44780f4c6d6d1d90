"""Delivering: always a preview first, and then just the plan that was seen."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.api.delivery_calls import Deliver, Delivered
from qsync_tui.api.kinds import Trigger
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import QUIET, WARN, plain
from qsync_tui.display.result_view import delivery_result
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Caution, Notice
from qsync_tui.tui.dialogs.form import Form
from qsync_tui.tui.flows.job_flow import choose, report, run_job
from qsync_tui.tui.flows.selections import Scope, Which
from qsync_tui.tui.widgets.charts import with_worth
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.screen_sentences import Say

_PAYLOADS_SHOWN = 200
# What a delivery can send.
MISSING = "kind:missing"
STALE = "cause:stale"


async def deliver(desk: Desk, reconciliation: str, scopes: Sequence[Scope], sendable: str = MISSING) -> bool:
    if not desk.deliveries_of(reconciliation):
        raise UsageError(Ask.no_delivery(reconciliation))
    which = await Which(desk, reconciliation).offer(scopes, f"is:open {sendable}", Ask.none_missing)
    if not (name := await choose(desk, Ask.which_delivery(), desk.deliveries_of(reconciliation))):
        return False
    note = plain(Ask.previewing_means(), QUIET)
    form = Form(Ask.deliver_by(name), [which.options], lambda: [*which.describe(), note], Press.preview)
    if len(which.options.options) > 1 and not await desk.ask(form):
        return False
    preview = await run_job(desk, Running.job(Trigger.PREVIEW, name), Deliver(name, choice=which.choice))
    question = Ask.send(with_worth(Say.rows(len(preview.planned)), preview.money), preview.target)
    if not preview.plan:
        await desk.ask(Notice(Ask.nothing_to_send(), list(delivery_result(preview))[1:]))
    elif await desk.ask(Caution(question, _previewed(preview), Press.send)):
        title = Running.job(Trigger.DELIVER, name)
        result = await run_job(desk, title, Deliver(name, send=True, plan=preview.plan))
        await report(desk, title, list(delivery_result(result)))
        return True
    desk.say(plain(Done.nothing_sent(), QUIET))
    return False


def _previewed(preview: Delivered) -> Iterator[Text]:
    yield plain(Ask.cant_be_undone(), f"bold {WARN}")
    yield from delivery_result(preview, _PAYLOADS_SHOWN)
