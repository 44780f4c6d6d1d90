"""Reading again: up to now, some windows, or around some findings."""

from collections.abc import Sequence

from qsync_tui.api.base import Range
from qsync_tui.api.kinds import Trigger
from qsync_tui.api.pulling import PlanPull, Plans, Pull, Pulls
from qsync_tui.api.reconciling import Recheck
from qsync_tui.api.screen import GapAt
from qsync_tui.display.parts import QUIET, WARN, line, plain
from qsync_tui.display.results import plan_result, pull_result
from qsync_tui.display.sentences.engine import Running
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.results import Result
from qsync_tui.display.sentences.screen import Ask, Press
from qsync_tui.messages import Message
from qsync_tui.tui.dialogs import Confirm, Form
from qsync_tui.tui.fields import Field
from qsync_tui.tui.flows.jobs import report, run_job
from qsync_tui.tui.flows.scopes import Scope, Which
from qsync_tui.tui.layout import aligned
from qsync_tui.tui.shell import Shell

_WINDOWS_SHOWN = 500


async def _run(shell: Shell, title: Message, request: Pull | Recheck) -> None:
    result: Pulls = await run_job(shell, title, request)
    await report(shell, title, list(pull_result(result)), summary=-1 if result.effects else 0)


async def pull(shell: Shell, names: Sequence[str] = ()) -> None:
    planned = await shell.call(PlanPull([*names]))
    body = aligned([[(each.name, "bold"), Result.windows(len(each.windows))] for each in planned.strategies])
    if await shell.ask(Confirm(Ask.pull(), body, {"enter,y": Press.pull})):
        await _run(shell, Running.job(Trigger.PULL, ", ".join(names)), Pull([*names]))


async def rerun_gap(shell: Shell, gap: GapAt) -> bool:
    return await rerun(shell, gap.strategy, [(gap.start, gap.end)], gap.reason)


async def rerun(shell: Shell, strategy: str, ranges: Sequence[Range] = (), why: Message | None = None) -> bool:
    """Without ranges, asks for one."""
    planned = await shell.call(PlanPull([strategy], [*ranges])) if ranges else await _typed_range(shell, strategy)
    while planned:
        body = [*plan_result(planned, _WINDOWS_SHOWN), *([line((why, WARN))] if why else [])]
        answer = await shell.ask(Confirm(Ask.rerun(strategy), body, {"enter,y": Press.rerun, "t": Press.type_range}))
        if answer == "t":
            planned, why = await _typed_range(shell, strategy), None
            continue
        # The windows as they were shown: "-2h" has moved since.
        spans: list[Range] = [window.span for window in planned.strategies[0].windows]
        if answer and spans:
            await _run(shell, Running.job(Trigger.RERUN, strategy), Pull([strategy], spans, effect=True))
        return bool(answer)
    return False


async def _typed_range(shell: Shell, strategy: str) -> Plans | None:
    start, end = Field(Heading.start(), placeholder=Ask.time_examples()), Field(Heading.end(), placeholder=Ask.now())
    planned: list[Plans] = []

    async def plan() -> None:
        planned.append(await shell.call(PlanPull([strategy], [(start.value or None, end.value or None)])))

    return (
        planned[0]
        if await shell.submit(Form(Ask.rerun_range(strategy), [start, end], list, Press.go_ahead), plan)
        else None
    )


async def recheck(shell: Shell, name: str, scopes: Sequence[Scope]) -> bool:
    which, note = await Which(shell, name).offer(scopes), plain(Ask.rechecking_means(), QUIET)
    form = Form(Ask.recheck_in(name), [which.options], lambda: [*which.describe(), note], Press.recheck)
    if not await shell.ask(form):
        return False
    await _run(shell, Running.job(Running.recheck(), name), Recheck(name, which.choice))
    return True
