"""The dialog that shows while something slow runs in this process."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from textual import work

from qsync_tui.display.pieces import QUIET, plain
from qsync_tui.tui.dialogs.dialog import Dialog
from qsync_tui.tui.link import on_a_thread
from qsync_tui.wording.sentences.dialog_sentences import Ask

_Result = TypeVar("_Result")


class Waiting(Dialog[bool], Generic[_Result]):
    """It answers True when the work has ended."""

    def __init__(self, title: object, work: Callable[[], _Result]) -> None:
        super().__init__(title, [plain(Ask.working(), QUIET)])
        self.result = asyncio.create_task(on_a_thread(work))

    @work
    async def on_mount(self) -> None:
        await asyncio.wait([self.result])
        if self.is_active:
            self.dismiss(True)
