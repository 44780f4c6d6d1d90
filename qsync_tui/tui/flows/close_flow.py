"""A period's statement, its sign-off, and a second person's approval."""

from contextlib import ExitStack
from datetime import timedelta
from zoneinfo import ZoneInfo

from rich.text import Text

from qsync_tui.api.close_calls import Approve, Refuse, Sign, Signing
from qsync_tui.api.engine_calls import Approval
from qsync_tui.api.kinds import Action, Trigger
from qsync_tui.api.reconciliation_calls import Export, Reconcile
from qsync_tui.display import close_view
from qsync_tui.display.export_target import REPORTS, receiving
from qsync_tui.display.pieces import BAD, GOOD, QUIET, WARN, plain
from qsync_tui.display.result_view import bridge_table, check_heading, delivery_result
from qsync_tui.grammars.times import local
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Caution
from qsync_tui.tui.dialogs.form import Field, Form, Options
from qsync_tui.tui.dialogs.full_page import Page
from qsync_tui.tui.flows.export_flow import chosen_export, file_field
from qsync_tui.tui.flows.job_flow import report, run_job
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.close_sentences import Approving, Close
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.result_sentences import Result

_MOST_ITEMS = 200  # of each class


class _Period:
    """The one that was last typed, or else last month."""

    def __init__(self, desk: Desk) -> None:
        this_month = local(desk.overview.now, ZoneInfo(desk.overview.zone)).replace(day=1)
        start, end = desk.period or (f"{this_month - timedelta(days=1):%Y-%m-01}", f"{this_month:%Y-%m-%d}")
        self._desk = desk
        self.fields = [Field(Heading.start(), start), Field(Ask.up_to(), end)]

    def edges(self) -> tuple[str | None, str | None]:
        start, end = (field.value for field in self.fields)
        self._desk.period = start, end
        return start or None, end or None


async def show_period(desk: Desk, name: str) -> None:
    period = _Period(desk)

    async def send() -> None:
        request = Reconcile(name, period.edges(), most=0)
        summary = (await run_job(desk, Running.job(Trigger.RECONCILE, name), request)).summary
        parts = [*check_heading(summary), *map(close_view.signature, summary.signatures)]
        parts_below = [
            *close_view.statements(summary, _MOST_ITEMS),
            *close_view.brought_forward(summary.brought_forward, _MOST_ITEMS),
        ]
        for bridge in summary.bridge[:_MOST_ITEMS]:
            parts_below += ["", bridge_table(summary, bridge)]
        await desk.ask(Page[None](desk, Close.of_period(name), [*parts, *parts_below]))

    body = [plain(Ask.period_means(), QUIET)]
    await desk.submit(Form(Close.of_period(name), period.fields, lambda: body, Press.open), send)


async def sign_off(desk: Desk, name: str) -> None:
    period = _Period(desk)
    reason = Field(Ask.reason(), placeholder=Ask.what_is_signed())
    file = file_field(desk, f"{name}-signed", REPORTS)
    names = [each.status.name for each in desk.overview.reconciliations]
    which = Options(Ask.sign(), [plain(name), plain(Ask.all_of_them(len(names)))] if names[1:] else [])

    async def send() -> None:
        exports = [await chosen_export(desk, file, REPORTS)] if file.value else []
        request = Sign(names if which.chosen else [name], period.edges(), reason.value, exports, most=0)
        title = Running.job(Action.SIGN_OFF, joined(request.names))
        with ExitStack() as stack:
            files = [stack.enter_context(receiving(each.path)) for each in exports]
            signing = await run_job(desk, title, request, files)
        await report(desk, title, _outcome(signing, exports))

    body = [plain(Ask.signing_means(), QUIET)]
    await desk.submit(
        Form(Ask.sign_off(name), [reason, *period.fields, file, which], lambda: body, Press.sign_off), send
    )


def _outcome(signing: Signing, exports: list[Export]) -> list[Text]:
    headings = [line for each in signing.reports for line in check_heading(each.summary)]
    if signed := signing.reports[0].summary.sign_off:
        return [close_view.signature(signed), *(plain(Result.wrote(each.path)) for each in exports), *headings]
    return [plain(signing.waits, WARN) if signing.waits else plain(Result.not_signed(), BAD), *headings]


async def approve(desk: Desk, approval: Approval) -> None:
    if not await desk.ask(
        Caution(Approving.title(str(approval.id)), close_view.approval_details(approval), Press.approve)
    ):
        return
    title = Running.job(Action.APPROVE, approval.name)
    done = await run_job(desk, title, Approve(approval.id))
    lines = [plain(Approving.approved(approval.what), GOOD) if done.carried_out else plain(Approving.not_done(), BAD)]
    lines += delivery_result(done.delivered) if done.delivered else []
    lines += _outcome(done.signing, []) if done.signing else []
    await report(desk, title, lines)


async def refuse(desk: Desk, approval: Approval) -> None:
    if await desk.confirm(
        Approving.refuse_title(str(approval.id)), close_view.approval_details(approval), Press.refuse
    ):
        await desk.done(Approving.refused((await desk.call(Refuse(approval.id))).what))
