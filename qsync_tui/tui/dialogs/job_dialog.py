"""The dialog that shows while a job runs."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO, Generic

from textual import work

from qsync_tui.api.engine_calls import Cancel
from qsync_tui.api.protocol import Call, Job, Reply
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import QUIET, line, plain
from qsync_tui.display.progress_view import fraction_done, progress_words
from qsync_tui.tui.actions import HasActions, action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Dialog
from qsync_tui.tui.frame.status_line import time_left
from qsync_tui.tui.link import call_engine
from qsync_tui.tui.widgets.charts import bar
from qsync_tui.tui.widgets.typesetting import aligned
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import Press


class JobDialog(HasActions, Dialog[bool], Generic[Reply]):
    """Makes the call and shows its progress. It answers True when the job has ended."""

    BINDINGS = [key("x", "cancel_job", Press.cancel_job), key("escape", "dismiss", Press.back)]

    def __init__(self, desk: Desk, title: object, request: Call[Reply], files: Sequence[BinaryIO]) -> None:
        super().__init__(title, [plain(Ask.goes_on(), QUIET)])
        self.desk = desk
        self.reply = asyncio.create_task(call_engine(desk.client, request, files, self._show_progress))
        self._job_id = ""

    @work
    async def on_mount(self) -> None:
        await asyncio.wait([self.reply])
        if self.is_active:
            self.dismiss(True)

    def _show_progress(self, job: Job) -> None:
        self._job_id = job.id
        if self.is_active:
            rows = [[part.name, bar(fraction_done(part), 20), progress_words(part)] for part in job.progress]
            left = time_left(job)
            self.prose.update([*aligned(rows), line(left, "  " if left else "", (Ask.goes_on(), QUIET))])
            self.refresh_bindings()

    @action(when=lambda self: self._job_id, writes=True)
    async def action_cancel_job(self) -> None:
        with suppress(UsageError):  # it ended by itself just now
            await self.desk.call(Cancel(self._job_id))
