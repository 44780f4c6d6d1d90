"""Pausing and resuming a schedule."""

from qsync_tui.api.engine_calls import DeliveryStatus, Pause, Resume, Scheduled
from qsync_tui.display.pieces import WARN, plain
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Caution
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.result_sentences import Result


def is_stopped(entry: Scheduled) -> bool:
    return bool(entry.paused) or (isinstance(entry, DeliveryStatus) and not entry.switched_on)


async def toggle_pause(desk: Desk, entry: Scheduled) -> None:
    if is_stopped(entry) and isinstance(entry, DeliveryStatus):
        question = Caution(Ask.switch_on(entry.name), [plain(Ask.writes_unwatched(), WARN)], Press.resume)
        if not await desk.ask(question):
            return
    await desk.call(Resume([entry.name]) if is_stopped(entry) else Pause([entry.name]))
    await desk.done((Result.resumed if is_stopped(entry) else Result.paused)(entry.name))
