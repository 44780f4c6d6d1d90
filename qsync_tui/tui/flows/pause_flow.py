"""Pausing and resuming a schedule."""

from qsync_tui.api.operating import DeliveryStatus, Pause, Resume, Scheduled
from qsync_tui.display.parts import WARN, plain
from qsync_tui.display.sentences.dialogs import Ask
from qsync_tui.display.sentences.keys import Press
from qsync_tui.display.sentences.results import Result
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Caution


def is_stopped(entry: Scheduled) -> bool:
    return bool(entry.paused) or (isinstance(entry, DeliveryStatus) and not entry.switched_on)


async def toggle_pause(desk: Desk, entry: Scheduled) -> None:
    if is_stopped(entry) and isinstance(entry, DeliveryStatus):
        question = Caution(Ask.switch_on(entry.name), [plain(Ask.writes_unwatched(), WARN)], Press.resume)
        if not await desk.ask(question):
            return
    await desk.call(Resume([entry.name]) if is_stopped(entry) else Pause([entry.name]))
    await desk.done((Result.resumed if is_stopped(entry) else Result.paused)(entry.name))
