"""Pairing a source row with a target row by hand, and parting them again."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from qsync_tui.api.kinds import Cause, Role
from qsync_tui.api.reconciliation_calls import Finding, Pair
from qsync_tui.api.screen_calls import Evidence, Inspect, Record
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.pieces import QUIET, WARN, line, plain
from qsync_tui.grammars.amounts import read_number
from qsync_tui.tui.desk import Desk, Undo
from qsync_tui.tui.dialogs.form import Field, Form, Options
from qsync_tui.tui.flows.undo_flow import did
from qsync_tui.tui.widgets.comparison import side_by_side
from qsync_tui.wording.messages import word
from qsync_tui.wording.sentences.dialog_sentences import Ask, Done
from qsync_tui.wording.sentences.key_sentences import Press

_WIDTH = 72
_FIELDS_SHOWN = 8


async def pair(desk: Desk, name: str, findings: Sequence[Finding]) -> bool:
    """One finding with one of its candidates, or with all where they add up; or the findings with each other."""
    first, *others = [await desk.call(Inspect(desk.among(name), each.id)) for each in findings]
    if len(others) > 1:
        return await _pair_several(desk, name, *_marked_rows([first, *others]))
    if findings[0].candidates_add_up and not others:
        return await _pair_several(desk, name, *_offered_rows(findings[0], first))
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
        await _send(desk, name, [source.key or source.id], [target.id], reason.value)

    return await desk.submit(Form(Ask.pair_in(name), [which, reason], describe, Press.pair), send)


async def _send(desk: Desk, name: str, keys: list[str], ids: list[str], reason: str) -> None:
    await desk.call(Pair(name, keys, ids, reason, shown=desk.run_of(name)))
    what = Done.paired(_listed(keys), _listed(ids))
    await did(desk, Undo(what, lambda: [Pair(name, keys, ids, undo=True, shown=desk.run_of(name))]))


def _listed(labels: list[str]) -> str:
    return ", ".join(map(visible_key, labels))


async def _pair_several(desk: Desk, name: str, keys: list[str], ids: list[str]) -> bool:
    reason = Field(Ask.reason(), str(Ask.same_booking()))
    body = [line((f"{word(role)}  ", QUIET), _listed(labels)) for role, labels in zip(Role, (keys, ids), strict=True)]
    form = Form(Ask.pair_in(name), [reason], lambda: [*body, plain(Ask.sums_are_compared(), QUIET)], Press.pair)
    return await desk.submit(form, lambda: _send(desk, name, keys, ids, reason.value))


def _marked_rows(evidence: Sequence[Evidence]) -> tuple[list[str], list[str]]:
    rows = list(filter(None, map(_lone_row, evidence)))
    keys = [each.key or each.id for each in rows if each.role is Role.SOURCE]
    ids = [each.id for each in rows if each.role is Role.TARGET]
    if not (keys and ids and len(rows) == len(evidence)):
        raise UsageError(Ask.pair_needs_two())
    return keys, ids


def _offered_rows(finding: Finding, evidence: Evidence) -> tuple[list[str], list[str]]:
    """The candidates are of the side that was summed, and the one row is of the other."""
    source, target = evidence.source, evidence.target
    if target and sum(each.side is Role.TARGET for each in finding.rows) <= 1:
        return finding.candidates, [target.id]
    if not source:
        raise UsageError(Ask.no_candidate())
    return [source.key or source.id], finding.candidates


def _rows_to_pair(first: Evidence, others: Sequence[Evidence]) -> tuple[Record, list[Record]]:
    own = _lone_row(first)
    partners = list(filter(None, map(_lone_row, others))) if others else first.candidates
    if not own or not partners or partners[0].role is own.role:
        raise UsageError(Ask.pair_needs_two() if others else Ask.no_candidate())
    return own, partners


def _lone_row(evidence: Evidence) -> Record | None:
    return None if evidence.source and evidence.target else evidence.source or evidence.target


async def unpair(desk: Desk, name: str, made: Finding) -> None:
    if made.key and await desk.confirm(Ask.unpair(visible_key(made.key)), [plain(made.detail)]):
        await desk.call(Pair(name, [made.key], undo=True, shown=desk.run_of(name)))
        await desk.done(Done.unpaired(visible_key(made.key)))
