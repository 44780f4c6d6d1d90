"""Accepting findings, gaps and doubts, and reopening findings."""

from collections.abc import Sequence

from qsync_tui.api.pulling import AcceptGaps
from qsync_tui.api.reconciling import Accept, AcceptDoubt, Choice
from qsync_tui.api.screen import DoubtStep
from qsync_tui.display.parts import GOOD, QUIET, plain
from qsync_tui.display.sentences.results import Result
from qsync_tui.display.sentences.screen import Ask, Done, Press, Say
from qsync_tui.tui.dialogs import Form
from qsync_tui.tui.fields import Field
from qsync_tui.tui.flows.scopes import Scope, Which
from qsync_tui.tui.flows.undoing import did
from qsync_tui.tui.shell import Shell, Undo


def _reason() -> Field:
    return Field(Ask.reason(), placeholder=Ask.why_all_right())


async def accept(shell: Shell, name: str, scopes: Sequence[Scope]) -> bool:
    which, reason = await Which(shell, name).offer(scopes, "is:open", Ask.none_open), _reason()

    async def send() -> None:
        await which.require_unchanged()
        done = await shell.call(Accept(name, reason.value, which.choice, shown=which.counted.run))
        taken = Choice(f"acceptance:{done.acceptance}")
        undo = Undo(
            Done.accepted(which.in_words),
            lambda: Accept(name, str(Done.undone_on_screen()), taken, shown=shell.among(name).run, undo=True),
        )
        await did(shell, undo)

    note = plain(Ask.accepting_means(), QUIET)
    form = Form(Ask.accept_in(name), [which.options, reason], lambda: [*which.describe(), note], Press.accept)
    return await shell.submit(form, send)


async def reopen(shell: Shell, name: str, scopes: Sequence[Scope]) -> bool:
    which = await Which(shell, name).offer(scopes, "is:accepted")
    reason = Field(Ask.reason(), placeholder=Ask.why_reopened())

    async def send() -> None:
        await which.require_unchanged()
        await shell.call(Accept(name, reason.value, which.choice, shown=which.counted.run, undo=True))
        shell.say(plain(Done.reopened(which.in_words), GOOD))
        await shell.update()

    return await shell.submit(Form(Ask.reopen_in(name), [which.options, reason], which.describe, Press.reopen), send)


async def accept_gaps(shell: Shell, strategy: str, spans: Sequence[tuple[int, int]]) -> bool:
    reason = _reason()

    async def send() -> None:
        shell.say(plain(Result.accepted_gaps(await shell.call(AcceptGaps(strategy, reason.value, [*spans]))), GOOD))
        await shell.update()

    body = [*(plain(shell.span(*span), "bold") for span in spans), plain(Ask.accepting_a_gap_means(), QUIET)]
    form = Form(Ask.accept_gaps(Say.gaps(len(spans)), strategy), [reason], lambda: body, Press.accept)
    return await shell.submit(form, send)


async def accept_doubt(shell: Shell, step: DoubtStep) -> bool:
    """One word settles every doubt of the same code, so all of them are shown."""
    reason, code = _reason(), str(step.code)
    alike = [it for it in shell.overview.steps if isinstance(it, DoubtStep) and (it.name, it.code) == (step.name, code)]

    async def send() -> None:
        await shell.call(AcceptDoubt(step.name, code, reason.value))
        undo = AcceptDoubt(step.name, code, str(Done.undone_on_screen()), undo=True)
        await did(shell, Undo(Done.accepted(step.said), lambda: undo))

    body = [*(plain(each.said) for each in alike), plain(Ask.accepting_a_doubt_means(), QUIET)]
    return await shell.submit(Form(Ask.accept_doubt(step.name), [reason], lambda: body, Press.accept), send)
