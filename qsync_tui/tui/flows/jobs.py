"""Watching a job, and cancelling one."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

from rich.text import Text

from qsync_tui.api.base import Call, Job, Progress, Reply
from qsync_tui.api.operating import Cancel
from qsync_tui.display.parts import ACCENT, QUIET, line, plain
from qsync_tui.display.progress import fraction_done, progress_words
from qsync_tui.display.sentences.results import Standing
from qsync_tui.display.sentences.screen import Ask, Framing, Press
from qsync_tui.errors import UsageError
from qsync_tui.messages import Message
from qsync_tui.times import SECOND, show_duration
from qsync_tui.tui.dialogs import Confirm, Dialog, Notice, Pick
from qsync_tui.tui.drawing import bar
from qsync_tui.tui.keys import Key
from qsync_tui.tui.layout import aligned, fitted
from qsync_tui.tui.shell import Shell

_SCHEDULER, _SHORT_JOB = "scheduler", 3 * SECOND


def _time_left(job: Job) -> Message | None:
    done = fraction_done(*job.progress)
    return Framing.left(show_duration(max(job.elapsed * (1 - done) / done, SECOND))) if 0.1 < done < 1 else None


def worth_showing(jobs: Sequence[Job]) -> list[Job]:
    """People's jobs first. The scheduler's short ones would only make the screen flicker."""
    shown = (job for job in jobs if job.actor != _SCHEDULER or job.elapsed > _SHORT_JOB)
    return sorted(shown, key=lambda job: job.actor == _SCHEDULER)


def job_line(jobs: Sequence[Job]) -> Text:
    """For the status line."""
    parts, title = jobs[0].progress, plain(jobs[0].title)
    done, total, rows = (sum(getattr(part, name) for part in parts) for name in ("done", "total", "rows"))
    summed = Progress("", any(part.counts_rows for part in parts), done, total, rows=rows)
    name = line(("▶ ", ACCENT), fitted(title, min(title.cell_len, 24)), f" +{len(jobs) - 1}" if jobs[1:] else "")
    return line(name, " ", bar(fraction_done(*parts), 8), " ", (_time_left(jobs[0]) or progress_words(summed), QUIET))


class _JobDialog(Dialog[bool]):
    def __init__(self, shell: Shell, title: object) -> None:
        super().__init__(title, [plain(Ask.goes_on(), QUIET)])
        self._shell = shell
        self._job: Job | None = None

    def report(self, job: Job) -> None:
        self._job = job
        rows = [[part.name, bar(fraction_done(part), 20), progress_words(part)] for part in job.progress]
        left = _time_left(job)
        self.show([*aligned(rows), line(left, "  " if left else "", (Ask.goes_on(), QUIET))])
        self._shell.changed.set()

    def keys(self) -> Iterator[Key]:
        yield Key("x", Press.cancel_job, self._cancel, applies=bool(self._job), writes=True)
        yield Key("escape", Press.back, self.close)

    async def _cancel(self) -> None:
        with suppress(UsageError):  # it ended by itself just now
            await self._shell.call(Cancel(self._job.id if self._job else ""))


async def run_job(shell: Shell, title: object, request: Call[Reply], files: Sequence[BinaryIO] = ()) -> Reply:
    """Leaving the dialog doesn't stop the job. The flow then goes on, but opens no more dialogs."""
    dialog = _JobDialog(shell, title)
    job = asyncio.create_task(shell.link.call(request, files, dialog.report))
    job.add_done_callback(lambda _: dialog.close(True))
    try:
        if not await shell.ask(dialog):
            shell.let_go()
        return await job
    finally:
        job.cancel()


async def report(shell: Shell, title: object, lines: Sequence[Text], summary: int = 0) -> None:
    """What a job did. The line at `summary` stays in the status line."""
    await shell.update()
    await shell.ask(Notice(title, lines))
    if lines:
        shell.say(lines[summary])


async def choose(shell: Shell, heading: Message, names: Sequence[str]) -> str | None:
    place = await shell.ask(Pick(heading, [[name] for name in names])) if len(names) > 1 else 0
    return names[place] if names and place is not None else None


async def cancel(shell: Shell) -> None:
    jobs = {str(Standing.job(job.title, job.actor)): job.id for job in shell.jobs}
    title = await choose(shell, Ask.which_job(), list(jobs))
    if title and await shell.ask(Confirm(Ask.cancel_job(), [plain(title), plain(Ask.finished_is_kept(), QUIET)])):
        await shell.call(Cancel(jobs[title]))
