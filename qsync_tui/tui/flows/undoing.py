"""Taking back an acceptance, a pair or a mapping."""

from qsync_tui.display.parts import GOOD, QUIET, line, plain
from qsync_tui.display.sentences.screen import Ask, Done, Press
from qsync_tui.errors import UsageError
from qsync_tui.tui.dialogs import Confirm
from qsync_tui.tui.keys import hint
from qsync_tui.tui.layout import fitted
from qsync_tui.tui.shell import Shell, Undo

_WIDEST = 68  # so that the way back still shows at 80 columns


async def did(shell: Shell, undo: Undo) -> None:
    shell.undos.append(undo)
    what = plain(undo.what, GOOD)
    shell.say(line(fitted(what, min(what.cell_len, _WIDEST)), "  ", hint("z", Press.undo)))
    await shell.update()


async def undo(shell: Shell) -> None:
    last = shell.undos[-1]
    body = [plain(last.what), plain(Ask.both_are_audited(), QUIET)]
    if not await shell.ask(Confirm(Ask.undo(), body, {"enter,y": Press.undo})):
        return
    try:
        await shell.call(last.request())
    except UsageError:  # someone got there first, and it mustn't stand in the way of the one before
        shell.undos.remove(last)
        raise
    shell.undos.remove(last)
    shell.say(plain(Done.undone(last.what), GOOD))
    await shell.update()
