"""One key's story, with the answer first and the evidence below it."""

from collections import Counter
from collections.abc import Iterator
from typing import assert_never

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from qsync_tui.api.kinds import Advice, Entry, Role
from qsync_tui.api.reconciliation_calls import Acceptance, Finding, Member
from qsync_tui.api.story_calls import (
    ComparedField,
    Explanation,
    KeyState,
    LookedUp,
    MappedValue,
    SideRows,
    Story,
    Version,
    Write,
)
from qsync_tui.basics import limits
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.advice import next_step
from qsync_tui.display.close_view import trail
from qsync_tui.display.figures import amount, when
from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, WARN, line, more, plain, table
from qsync_tui.wording.messages import Message, joined, word
from qsync_tui.wording.sentences.report_sentences import Heading as H
from qsync_tui.wording.sentences.result_sentences import Told

_MOST_PARTS = 50
_MOST_SHOWN = 400  # characters of a row


def explanation(told: Explanation) -> Iterator[RenderableType]:
    in_scope = [each for each in told.stories if each.state is not KeyState.OUT_OF_SCOPE]
    for index, each in enumerate(in_scope or told.stories):
        if index:
            yield ""
        yield line((visible_key(each.key), "bold"), "  ", (Told.within(each.name), QUIET))
        yield from story(each)
    if not told.matches:
        yield from not_found(told)
    elif not told.stories:
        yield from _matches(told)


def _matches(told: Explanation) -> Iterator[RenderableType]:
    said = Told.first_of_many if len(told.matches) >= limits.SEARCH_HITS else Told.several
    yield line(said(len(told.matches)))
    yield table([H.key(), H.within()], [[visible_key(match.key), match.name] for match in told.matches])


def not_found(told: Explanation) -> Iterator[RenderableType]:
    yield line((Told.not_found(visible_key(told.query)), WARN))
    for each in told.read:
        gaps = Told.could_be_in(len(each.gaps), joined(each.gaps[:3])) if each.gaps else ""
        yield line("  ", (each.strategy, "bold"), f"  {each.read or Told.never_pulled()}", (gaps, WARN))
    yield from _lookups(told.lookups)


def _state(state: KeyState) -> Iterator[Text]:
    match state:
        case KeyState.MATCHED:
            yield line(("✓ ", GOOD), (Told.matched(), GOOD))
        case KeyState.PENDING:
            yield line(("… ", ACCENT), (Told.pending(), ACCENT))
        case KeyState.OUT_OF_SCOPE:
            yield line(("– ", QUIET), (Told.out_of_scope(), QUIET))
        case KeyState.STAGED:
            yield line(("– ", QUIET), (Told.staged(), QUIET))
        case KeyState.FINDINGS:
            pass
        case _:
            assert_never(state)


def verdict_on(told: Story) -> Iterator[Text]:
    yield from _state(told.state)
    acceptances = {each.id: each for each in told.acceptances}
    for finding in told.findings:
        yield from _finding(finding, acceptances.get(finding.acceptance_id or 0))
    if told.findings:
        yield from _note(told.findings[0])  # a note is on the key, so all its findings have the same
    yield from (line((f"  {each.detail}", QUIET)) for each in told.paired)
    yield from (line((f"  {each.actor}: {each.reason}", QUIET)) for each in told.paired_by)
    if told.as_of:
        yield line((Told.as_of(when(told.as_of)), QUIET))


def _finding(finding: Finding, accepted: Acceptance | None) -> Iterator[Text]:
    worth = f"  {amount(finding.amount)} {finding.currency or ''}".rstrip()
    style = QUIET if finding.accepted else f"bold {BAD}"
    yield line((f"✗ {word(finding.kind)} ({word(finding.cause)}){worth}", style), f": {finding.detail}")
    if accepted:
        yield line(("≈ ", QUIET), (Told.accepted(accepted.actor, accepted.reason), QUIET))
    else:
        yield line(("→ ", ACCENT), (next_step(finding.kind, finding.cause), ACCENT))


def _note(finding: Finding) -> Iterator[Text]:
    if finding.owner or finding.note:
        yield line(("✎ ", WARN), (f"{finding.owner}: " if finding.owner else "", "bold"), finding.note)


def story(told: Story) -> Iterator[RenderableType]:
    yield from verdict_on(told)
    yield from trail(told.trail)
    yield from _sides(told)
    if told.near:
        yield line((Told.other_keys(), QUIET), ", ".join(map(visible_key, told.near[:10])))
    if told.parts:
        yield ""
        yield _parts(told.parts)
        yield from more(len(told.parts) - _MOST_PARTS, Told.more_rows)
    if told.fields:
        yield ""
        yield side_by_side(told.fields)
    if told.deliveries:
        yield ""
        yield _heading(word(Entry.DELIVERY), told.deliveries[-1].delivery)
        yield from map(_write, told.deliveries)
    yield from _lookups(told.lookups)


def _sides(told: Story) -> Iterator[RenderableType]:
    actions = {row.id: row.action for finding in told.findings for row in finding.rows if row.side is Role.TARGET}
    for side in told.sides:
        yield ""
        yield from _side(side, actions if side.role is Role.TARGET else {})
        if side.role is Role.SOURCE:
            yield from map(_mapping, told.mappings)


def _mapping(entry: MappedValue) -> Text:
    code = (Told.no_mapping(entry.table), WARN) if entry.code is None else entry.code
    return line((f"  {entry.field} ", QUIET), entry.value, " → ", code)


def _write(write: Write) -> Padding:
    step = f" {write.step + 1}/{write.steps}" if write.steps > 1 else ""
    time = when(write.made_at, "%m-%d %H:%M:%S")
    return _indented(line(f"{time}  {word(write.event)}{step}  ", (write.detail, QUIET)))


def _parts(parts: list[Member]) -> RenderableType:
    rows = [
        [_value(it.key), *(amount(it.amount) if it.side is role else "" for role in Role), (it.id, QUIET)]
        for it in sorted(_first_of_each_side(parts), key=lambda it: it.side is Role.TARGET)
    ]
    return table([H.key(), H.source(), H.target(), H.id()], rows, right=(1, 2))


def _first_of_each_side(parts: list[Member]) -> list[Member]:
    """A day's total may have thousands of rows, and its one document must not be crowded out."""
    counts = Counter(each.side for each in parts)
    return sorted(parts, key=lambda each: counts[each.side])[:_MOST_PARTS]


def side_by_side(fields: list[ComparedField]) -> RenderableType:
    rows = [[it.field, _value(it.source), _sign(it), _value(it.target), (it.id, QUIET)] for it in fields]
    return table([H.field(), H.source(), "", H.target(), H.id()], rows)


def _sign(field: ComparedField) -> tuple[str, str]:
    """None between values that agree and are written differently."""
    if field.differs:
        return "≠", f"bold {BAD}"
    return ("=" if field.source == field.target else ""), GOOD


def _value(text: str | None) -> tuple[str, str]:
    return ("∅", QUIET) if text is None else (visible_key(text), "")


def _heading(role: Message, name: str) -> Text:
    return line((str(role).upper(), f"bold {QUIET}"), f"  {name}")


def _indented(text: Text, by: int = 2) -> Padding:
    return Padding(text, (0, 0, 0, by), expand=False)


def _side(side: SideRows, actions: dict[str | None, Advice | None]) -> Iterator[RenderableType]:
    yield _heading(word(side.role or Entry.STRATEGY), side.strategy)
    for row in side.rows:
        yield from _version(row, actions.get(row.key) if row.current else None)
    yield from more(side.more, Told.more_rows) if side.rows else [line("  ", (Told.no_row(), WARN))]


def _version(row: Version, action: Advice | None) -> Iterator[RenderableType]:
    time = f"  {when(row.time, '%Y-%m-%d %H:%M:%S')}" if row.time else ""
    marks = "".join(f"  [{mark}]" for mark in _marks(row, action))
    yield line("  ", (visible_key(row.key), "bold" if row.current else QUIET), time, (marks, WARN))
    if row.current and (row.key or "#").startswith("#"):  # it has no id to find it by
        yield _indented(plain(row.data[:_MOST_SHOWN]), 4)
    if row.run:
        yield _indented(plain(Told.brought_by(str(row.run), when(row.staged), row.window, _page(row)), QUIET), 4)
    for path, before, after in row.changes[:5]:
        yield _indented(line((f"{path}: ", QUIET), _value(before), " → ", _value(after)), 4)


def _marks(row: Version, action: Advice | None) -> Iterator[Message]:
    if not row.current:
        yield Told.earlier()
    if row.deleted:
        yield Told.deleted()
    elif row.absent:
        yield Told.absent()
    if action:
        yield word(action)


def _page(row: Version) -> Message | str:
    if (row.pass_ or 0) > 1:
        return Told.page_of_pass(row.page, row.pass_)
    return Told.page(row.page) if row.page else ""


def _lookups(lookups: list[LookedUp]) -> Iterator[RenderableType]:
    for lookup in lookups:
        yield ""
        yield _heading(Told.asked_now(), lookup.strategy)
        if lookup.error or not lookup.rows:
            yield _indented(plain(lookup.error or Told.no_row(), WARN))
        yield from (_indented(plain(row)) for row in lookup.rows)
