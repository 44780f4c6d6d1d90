"""Taking back an acceptance, a note, a pair or a mapping."""

from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import GOOD, QUIET, line, plain
from qsync_tui.tui.bindings import hint
from qsync_tui.tui.desk import Desk, Undo
from qsync_tui.tui.widgets.typesetting import cut
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.key_sentences import Press

_WIDEST = 68  # leaves room for the undo key's hint at 80 columns


async def did(desk: Desk, undo: Undo) -> None:
    desk.undos.append(undo)
    desk.say(line(cut((undo.what, GOOD), _WIDEST), "  ", hint("z", Press.undo())))
    await desk.update()


async def undo(desk: Desk) -> None:
    last = desk.undos[-1]
    body = [plain(last.what), plain(Ask.both_are_audited(), QUIET)]
    if not await desk.confirm(Ask.undo(), body, Press.undo):
        return
    try:
        for request in last.requests():
            await desk.call(request)
    except UsageError:  # a colleague has undone it; it is dropped, so that the undo before it can be reached
        desk.undos.remove(last)
        raise
    desk.undos.remove(last)
    await desk.done(Done.undone(last.what))
