"""Notes and owners, by which one shift hands over to the next."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.api.reconciliation_calls import Finding, Note
from qsync_tui.api.screen_calls import Among, InView, ListFindings
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import QUIET, WARN, plain
from qsync_tui.tui.desk import Desk, Undo
from qsync_tui.tui.dialogs.form import Field, Form
from qsync_tui.tui.flows.selections import Scope, Which, choice_of
from qsync_tui.tui.flows.undo_flow import did
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.report_sentences import Heading

_MOST_UNDONE = 10_000  # findings; an undo needs each one's earlier note


def _change(field: Field, before: str) -> str | None:
    """As `Note` takes it: None leaves it, and "" takes it away."""
    if field.value == "-" or (before and not field.value):
        return ""
    return field.value or None


async def note(desk: Desk, name: str, scopes: Sequence[Scope]) -> bool:
    which = await Which(desk, name).offer(scopes)
    only = which.counted.largest if which.counted.share.findings == 1 else None
    old_text, old_owner = (only.note or "", only.owner or "") if only else ("", "")
    text = Field(Heading.note(), old_text, Ask.for_next_shift())
    owner = Field(Heading.owner(), old_owner, Ask.who_is_on_it())

    def describe() -> Iterator[Text]:
        yield from which.describe()
        if which.counted.share.findings > 1 and which.counted.noted:
            yield plain(Ask.replaces_notes(which.counted.noted), WARN)
            yield plain(Ask.dash_removes(), QUIET)

    async def send() -> None:
        new_owner = _change(owner, old_owner)
        new_text = _change(text, old_text)
        if new_owner is None and new_text is None:
            raise UsageError(Ask.note_or_owner())
        await which.require_unchanged()
        among = Among(name, which.counted.run, which.choice)
        before = (await desk.call(ListFindings(among, InView(0, _MOST_UNDONE)))).rows
        await desk.call(Note(name, which.choice, new_owner, new_text, which.counted.run))
        if before.total <= _MOST_UNDONE:
            await did(desk, Undo(Done.noted(which.in_words), lambda: _notes_as_in(desk, name, before.rows)))
        else:
            await desk.done(Done.noted(which.in_words))

    return await desk.submit(Form(Ask.note_in(name), [which.options, text, owner], describe, Press.save), send)


def _notes_as_in(desk: Desk, name: str, findings: Sequence[Finding]) -> list[Note]:
    """The calls that give each finding the note and the owner that it has here."""
    alike: dict[tuple[str, str], list[Finding]] = {}
    for each in findings:
        alike.setdefault((each.owner or "", each.note or ""), []).append(each)
    return [Note(name, choice_of(rows), owner, text, desk.run_of(name)) for (owner, text), rows in alike.items()]
