"""Reading again: up to now, some windows, or around some findings."""

from collections.abc import Sequence

from qsync_tui.api.kinds import Trigger
from qsync_tui.api.protocol import Range
from qsync_tui.api.pull_calls import PlanPull, Plans, Pull, Pulls
from qsync_tui.api.reconciliation_calls import Recheck
from qsync_tui.api.screen_calls import GapAt
from qsync_tui.display.pieces import QUIET, WARN, plain
from qsync_tui.display.result_view import plan_result, pull_result
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Dialog
from qsync_tui.tui.dialogs.form import Field, Form
from qsync_tui.tui.flows.job_flow import report, run_job
from qsync_tui.tui.flows.selections import Scope, Which
from qsync_tui.tui.widgets.typesetting import aligned
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.result_sentences import Result

_WINDOWS_SHOWN = 500


class _RerunDialog(Dialog[str]):
    BINDINGS = [key("enter,y", "dismiss('rerun')", Press.rerun), key("t", "dismiss('retype')", Press.type_range)]


async def _run(desk: Desk, title: Message, request: Pull | Recheck) -> None:
    result: Pulls = await run_job(desk, title, request)
    await report(desk, title, list(pull_result(result)), summary=-1 if result.effects else 0)


async def pull(desk: Desk) -> None:
    planned = await desk.call(PlanPull())
    body = aligned([[(each.name, "bold"), Result.windows(len(each.windows))] for each in planned.strategies])
    if await desk.confirm(Ask.pull(), body, Press.pull):
        await _run(desk, Running.job(Trigger.PULL, ""), Pull())


async def rerun_gap(desk: Desk, gap: GapAt) -> bool:
    return await rerun(desk, gap.strategy, [(gap.start, gap.end)], gap.reason)


async def rerun(desk: Desk, strategy: str, ranges: Sequence[Range] = (), why: Message | None = None) -> bool:
    """Without ranges, asks for one."""
    planned = await desk.call(PlanPull([strategy], [*ranges])) if ranges else await _typed_range(desk, strategy)
    while planned:
        body = [*plan_result(planned, _WINDOWS_SHOWN), *([plain(why, WARN)] if why else [])]
        answer = await desk.ask(_RerunDialog(Ask.rerun(strategy), body))
        if answer == "retype":
            planned = await _typed_range(desk, strategy)
            why = None
            continue
        # The windows as they were shown: "-2h" has moved since.
        spans: list[Range] = [window.span for window in planned.strategies[0].windows]
        if answer and spans:
            await _run(desk, Running.job(Trigger.RERUN, strategy), Pull([strategy], spans, effect=True))
        return bool(answer)
    return False


async def _typed_range(desk: Desk, strategy: str) -> Plans | None:
    start = Field(Heading.start(), placeholder=Ask.time_examples())
    end = Field(Heading.end(), placeholder=Ask.now())
    planned: list[Plans] = []

    async def plan() -> None:
        planned.append(await desk.call(PlanPull([strategy], [(start.value or None, end.value or None)])))

    await desk.submit(Form(Ask.rerun_range(strategy), [start, end], list, Press.go_ahead), plan)
    return planned[0] if planned else None


async def recheck(desk: Desk, name: str, scopes: Sequence[Scope]) -> bool:
    which = await Which(desk, name).offer(scopes)
    note = plain(Ask.rechecking_means(), QUIET)
    form = Form(Ask.recheck_in(name), [which.options], lambda: [*which.describe(), note], Press.recheck)
    if not await desk.ask(form):
        return False
    await _run(desk, Running.job(Running.recheck(), name), Recheck(name, which.choice))
    return True
