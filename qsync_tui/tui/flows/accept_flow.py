"""Accepting findings, gaps and doubts, and reopening findings."""

from collections.abc import Sequence

from qsync_tui.api.pull_calls import AcceptGaps
from qsync_tui.api.reconciliation_calls import Accept, AcceptDoubt, Choice
from qsync_tui.api.screen_calls import DoubtStep
from qsync_tui.display.pieces import QUIET, plain
from qsync_tui.tui.desk import Desk, Undo
from qsync_tui.tui.dialogs.form import Field, Form
from qsync_tui.tui.flows.selections import Scope, Which
from qsync_tui.tui.flows.undo_flow import did
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.result_sentences import Result
from qsync_tui.wording.sentences.screen_sentences import Say


def _reason() -> Field:
    return Field(Ask.reason(), placeholder=Ask.why_all_right())


async def accept(desk: Desk, name: str, scopes: Sequence[Scope]) -> bool:
    which = await Which(desk, name).offer(scopes, "is:open", Ask.none_open)
    reason = _reason()
    until = Field(Ask.until(), placeholder=Ask.for_good())

    async def send() -> None:
        await which.require_unchanged()
        done = await desk.call(
            Accept(name, reason.value, which.choice, shown=which.counted.run, until=until.value or None)
        )
        taken = Choice(f"acceptance:{done.acceptance}")

        def undo() -> list[Accept]:
            return [Accept(name, str(Done.undone_on_screen()), taken, shown=desk.run_of(name), undo=True)]

        await did(desk, Undo(Done.accepted(which.in_words), undo))

    note = plain(Ask.accepting_means(), QUIET)
    form = Form(Ask.accept_in(name), [which.options, reason, until], lambda: [*which.describe(), note], Press.accept)
    return await desk.submit(form, send)


async def reopen(desk: Desk, name: str, scopes: Sequence[Scope]) -> bool:
    which = await Which(desk, name).offer(scopes, "is:accepted")
    reason = Field(Ask.reason(), placeholder=Ask.why_reopened())

    async def send() -> None:
        await which.require_unchanged()
        await desk.call(Accept(name, reason.value, which.choice, shown=which.counted.run, undo=True))
        await desk.done(Done.reopened(which.in_words))

    return await desk.submit(Form(Ask.reopen_in(name), [which.options, reason], which.describe, Press.reopen), send)


async def accept_gaps(desk: Desk, strategy: str, spans: Sequence[tuple[int, int]]) -> bool:
    reason = _reason()

    async def send() -> None:
        await desk.done(Result.accepted_gaps(await desk.call(AcceptGaps(strategy, reason.value, [*spans]))))

    body = [*(plain(desk.span(*span), "bold") for span in spans), plain(Ask.accepting_a_gap_means(), QUIET)]
    form = Form(Ask.accept_gaps(Say.gaps(len(spans)), strategy), [reason], lambda: body, Press.accept)
    return await desk.submit(form, send)


async def accept_doubt(desk: Desk, step: DoubtStep) -> bool:
    """One word settles every doubt of the same code, so all of them are shown."""
    reason = _reason()
    code = str(step.code)
    alike = [it for it in desk.overview.steps if isinstance(it, DoubtStep) and (it.name, it.code) == (step.name, code)]

    async def send() -> None:
        await desk.call(AcceptDoubt(step.name, code, reason.value))
        undo = AcceptDoubt(step.name, code, str(Done.undone_on_screen()), undo=True)
        await did(desk, Undo(Done.accepted(step.said), lambda: [undo]))

    body = [*(plain(each.said) for each in alike), plain(Ask.accepting_a_doubt_means(), QUIET)]
    return await desk.submit(Form(Ask.accept_doubt(step.name), [reason], lambda: body, Press.accept), send)
