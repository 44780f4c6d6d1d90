"""Pairing a source row with a target row by hand, and parting them again."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.amounts import read_number
from qsync_tui.api.kinds import Cause, Role
from qsync_tui.api.reconciling import Finding, Pair
from qsync_tui.api.screen import Evidence, Inspect, Record
from qsync_tui.display.parts import WARN, plain
from qsync_tui.display.sentences.dialogs import Ask, Done
from qsync_tui.display.sentences.keys import Press
from qsync_tui.errors import UsageError
from qsync_tui.text import visible_key
from qsync_tui.tui.desk import Desk, Undo
from qsync_tui.tui.dialogs.form import Field, Form, Options
from qsync_tui.tui.flows.undo_flow import did
from qsync_tui.tui.widgets.comparison import side_by_side

_WIDTH, _FIELDS_SHOWN = 72, 8


async def pair(desk: Desk, name: str, findings: Sequence[Finding]) -> bool:
    """One finding with one of its candidates, or two findings with each other."""
    first, *others = [await desk.call(Inspect(desk.among(name), each.id)) for each in findings]
    own, partners = _rows_to_pair(first, others)
    which = Options(Ask.with_(), [plain(visible_key(each.id)) for each in partners])
    reason = Field(Ask.reason(), str(Ask.same_booking()))

    def rows() -> tuple[Record, Record]:
        return (own, partners[which.chosen]) if own.role is Role.SOURCE else (partners[which.chosen], own)

    def describe() -> Iterator[Text]:
        source, target = rows()
        yield from side_by_side(first, source, target, _WIDTH)[: _FIELDS_SHOWN + 1]
        if read_number(source.amount or "") != read_number(target.amount or ""):
            yield plain(Ask.amounts_differ(), WARN)
        if findings[0].cause is Cause.AMBIGUOUS:
            yield plain(Ask.has_rivals(), WARN)

    async def send() -> None:
        source, target = rows()
        key = source.key or source.id
        await desk.call(Pair(name, [key], [target.id], reason.value, shown=desk.run_of(name)))
        what = Done.paired(visible_key(key), visible_key(target.id))
        await did(desk, Undo(what, lambda: [Pair(name, [key], [target.id], undo=True, shown=desk.run_of(name))]))

    return await desk.submit(Form(Ask.pair_in(name), [which, reason], describe, Press.pair), send)


def _rows_to_pair(first: Evidence, others: Sequence[Evidence]) -> tuple[Record, list[Record]]:
    own = _lone_row(first)
    partners = list(filter(None, map(_lone_row, others))) if others else first.candidates
    if not own or not partners or partners[0].role is own.role:
        raise UsageError(Ask.pair_needs_two() if others else Ask.no_candidate())
    return own, partners


def _lone_row(evidence: Evidence) -> Record | None:
    return None if evidence.source and evidence.target else evidence.source or evidence.target


async def unpair(desk: Desk, name: str, line: Finding) -> None:
    if line.key and await desk.confirm(Ask.unpair(visible_key(line.key)), [plain(line.detail)]):
        await desk.call(Pair(name, [line.key], undo=True, shown=desk.run_of(name)))
        await desk.done(Done.unpaired(visible_key(line.key)))
