"""Delivering: always a preview first, and then just the plan that was seen."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.api.delivering import Deliver, Delivered
from qsync_tui.api.kinds import Trigger
from qsync_tui.display.parts import QUIET, WARN, money, plain
from qsync_tui.display.results import delivery_result
from qsync_tui.display.sentences.engine import Running
from qsync_tui.display.sentences.screen import Ask, Done, Press, Say
from qsync_tui.errors import UsageError
from qsync_tui.tui.dialogs import Confirm, Form, Notice
from qsync_tui.tui.drawing import largest_first
from qsync_tui.tui.flows.jobs import choose, report, run_job
from qsync_tui.tui.flows.scopes import Scope, Which
from qsync_tui.tui.shell import Shell

_PAYLOADS_SHOWN = 200
MISSING, STALE = "kind:missing", "cause:stale"  # what a delivery can send


async def deliver(shell: Shell, reconciliation: str, scopes: Sequence[Scope], sendable: str = MISSING) -> bool:
    if not shell.deliveries_of(reconciliation):
        raise UsageError(Ask.no_delivery(reconciliation))
    which = await Which(shell, reconciliation).offer(scopes, f"is:open {sendable}", Ask.none_missing)
    if not (name := await choose(shell, Ask.which_delivery(), shell.deliveries_of(reconciliation))):
        return False
    note = plain(Ask.previewing_means(), QUIET)
    form = Form(Ask.deliver_by(name), [which.options], lambda: [*which.describe(), note], Press.preview)
    if len(which.options.options) > 1 and not await shell.ask(form):
        return False
    preview = await run_job(shell, Running.job(Trigger.PREVIEW, name), Deliver(name, choice=which.choice))
    if not preview.plan:
        await shell.ask(Notice(Ask.nothing_to_send(), list(delivery_result(preview))[1:]))
    # Not Enter: a write can't be undone, and Enter is pressed by habit.
    elif await shell.ask(Confirm(_question(preview), _previewed(preview), {"y": Press.send})):
        title = Running.job(Trigger.DELIVER, name)
        result = await run_job(shell, title, Deliver(name, send=True, plan=preview.plan))
        await report(shell, title, list(delivery_result(result)))
        return True
    shell.say(plain(Done.nothing_sent(), QUIET))
    return False


def _question(preview: Delivered) -> object:
    rows = Say.rows(len(preview.planned))
    return Ask.send(Say.worth(rows, money(largest_first(preview.money))) if preview.money else rows, preview.target)


def _previewed(preview: Delivered) -> Iterator[Text]:
    yield plain(Ask.cant_be_undone(), f"bold {WARN}")
    yield from delivery_result(preview, _PAYLOADS_SHOWN)
