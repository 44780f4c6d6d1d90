"""Pausing and resuming a schedule."""

from qsync_tui.api.operating import DeliveryStatus, Pause, Resume, Scheduled
from qsync_tui.display.parts import GOOD, WARN, plain
from qsync_tui.display.sentences.results import Result
from qsync_tui.display.sentences.screen import Ask, Press
from qsync_tui.tui.dialogs import Confirm
from qsync_tui.tui.shell import Shell


def is_stopped(entry: Scheduled) -> bool:
    return bool(entry.paused) or (isinstance(entry, DeliveryStatus) and not entry.switched_on)


async def toggle_pause(shell: Shell, entry: Scheduled) -> None:
    if is_stopped(entry) and isinstance(entry, DeliveryStatus):
        question = Confirm(Ask.switch_on(entry.name), [plain(Ask.writes_unwatched(), WARN)], {"y": Press.resume})
        if await shell.ask(question) is None:
            return
    await shell.call(Resume([entry.name]) if is_stopped(entry) else Pause([entry.name]))
    shell.say(plain((Result.resumed if is_stopped(entry) else Result.paused)(entry.name), GOOD))
    await shell.update()
