"""Running a job, and cancelling one."""

from collections.abc import Sequence
from typing import BinaryIO

from rich.text import Text

from qsync_tui.api.engine_calls import Cancel
from qsync_tui.api.protocol import Call, Reply
from qsync_tui.display.pieces import QUIET, plain
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Notice
from qsync_tui.tui.dialogs.job_dialog import JobDialog
from qsync_tui.tui.dialogs.picker import Picker
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.result_sentences import Standing


async def run_job(desk: Desk, title: object, request: Call[Reply], files: Sequence[BinaryIO] = ()) -> Reply:
    """Leaving the dialog doesn't stop the job. The flow then goes on, but opens no more dialogs."""
    dialog = JobDialog(desk, title, request, files)
    try:
        if await desk.ask(dialog):
            desk.gate.drop_keys()  # a `y` that was typed before a preview ended must not send it
        else:
            desk.gate.let_go()
        return await dialog.reply
    finally:
        dialog.reply.cancel()


async def report(desk: Desk, title: object, lines: Sequence[Text], summary: int = 0) -> None:
    """What a job did. The line at `summary` stays in the status line."""
    await desk.update()
    await desk.ask(Notice(title, lines))
    if lines:
        desk.say(lines[summary])


async def choose(desk: Desk, heading: Message, names: Sequence[str]) -> str | None:
    place = await desk.ask(Picker(heading, [[name] for name in names])) if len(names) > 1 else 0
    return names[place] if names and place is not None else None


async def cancel(desk: Desk) -> None:
    jobs = {str(Standing.job(job.title, job.actor)): job.id for job in desk.jobs}
    title = await choose(desk, Ask.which_job(), list(jobs))
    if title and await desk.confirm(Ask.cancel_job(), [plain(title), plain(Ask.finished_is_kept(), QUIET)]):
        await desk.call(Cancel(jobs[title]))
