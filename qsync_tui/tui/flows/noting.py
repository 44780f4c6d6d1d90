"""Notes and owners, by which one shift hands over to the next."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.api.reconciling import Note
from qsync_tui.display.parts import GOOD, QUIET, WARN, plain
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.results import Result
from qsync_tui.display.sentences.screen import Ask, Press
from qsync_tui.errors import UsageError
from qsync_tui.tui.dialogs import Form
from qsync_tui.tui.fields import Field
from qsync_tui.tui.flows.scopes import Scope, Which
from qsync_tui.tui.shell import Shell


def _change(field: Field, before: str) -> str | None:
    """As `Note` takes it: None leaves it, and "" takes it away."""
    return "" if field.value == "-" or (before and not field.value) else field.value or None


async def note(shell: Shell, name: str, scopes: Sequence[Scope]) -> bool:
    which = await Which(shell, name).offer(scopes)
    only = which.counted.largest if which.counted.share.findings == 1 else None
    old_text, old_owner = (only.note or "", only.owner or "") if only else ("", "")
    text, owner = (
        Field(Heading.note(), old_text, Ask.for_next_shift()),
        Field(Heading.owner(), old_owner, Ask.who_is_on_it()),
    )

    def describe() -> Iterator[Text]:
        yield from which.describe()
        if which.counted.share.findings > 1 and which.counted.noted:
            yield plain(Ask.replaces_notes(which.counted.noted), WARN)
            yield plain(Ask.dash_removes(), QUIET)

    async def send() -> None:
        new_owner, new_text = _change(owner, old_owner), _change(text, old_text)
        if new_owner is None and new_text is None:
            raise UsageError(Ask.note_or_owner())
        await which.require_unchanged()
        count = await shell.call(Note(name, which.choice, new_owner, new_text, which.counted.run))
        shell.say(plain(Result.noted(count), GOOD))
        await shell.update()

    return await shell.submit(Form(Ask.note_in(name), [which.options, text, owner], describe, Press.save), send)
