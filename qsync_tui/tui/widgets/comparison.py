"""A source row beside a target row, with the fields that differ marked."""

from typing import NamedTuple

from rich.text import Text

from qsync_tui.api.screen_calls import Evidence, Record
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.pieces import BAD, GOOD, QUIET, WARN, line, plain
from qsync_tui.grammars.amounts import read_number
from qsync_tui.tui.widgets.typesetting import fitted
from qsync_tui.wording.messages import Message, verbatim
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Pane

_Names = tuple[str, str]  # a field in the source and in the target. It is "" where that side has none
_Fields = dict[str, str | None]
_MARKS = {True: ("=", GOOD), False: ("≠", f"bold {BAD}"), None: " "}
_GAPS = 5  # cells between the columns, with the mark


class _Line(NamedTuple):
    names: _Names
    ours: Text
    theirs: Text
    agree: bool | None = None  # None where they aren't compared


def side_by_side(evidence: Evidence, source: Record | None, target: Record | None, width: int) -> list[Text]:
    """A heading, then what differs, what is compared, and the other fields."""
    heading = _Line(
        ("", ""),
        _heading(verbatim(evidence.labels[0] or Heading.source()), source, evidence),
        _heading(verbatim(evidence.labels[1] or Heading.target()), target, evidence),
    )
    lines = [heading, *sorted(_lines(evidence, source, target), key=lambda each: each.agree is not False)]
    ours = max(each.ours.cell_len for each in lines)
    theirs = max(each.theirs.cell_len for each in lines)
    spare = width - ours - theirs - _GAPS
    names = _names_within(lines, spare)
    name_width = min(max(name.cell_len for name in names), max(spare, width // 4))
    room = width - name_width - _GAPS
    left = min(ours, max(room // 2, room - theirs))
    return [
        line(fitted(name, name_width), "  ", fitted(it.ours, left), " ", _MARKS[it.agree], " ")
        + fitted(it.theirs, room - left)
        for name, it in zip(names, lines, strict=True)
    ]


def _names_within(lines: list[_Line], width: int) -> list[Text]:
    """Both sides' names for each field, if they fit. The values matter more."""
    both = [plain(" → ".join(dict.fromkeys(filter(None, each.names))), QUIET) for each in lines]
    if max(name.cell_len for name in both) <= width:
        return both
    return [plain(each.names[0] or each.names[1], QUIET) for each in lines]


def _heading(role: Message, record: Record | None, evidence: Evidence) -> Text:
    is_candidate = record in evidence.candidates
    label = plain(Pane.candidate(), f"bold {WARN}") if is_candidate else plain(str(role).upper(), f"bold {QUIET}")
    return line(label, " ", (visible_key(record.id) if record else Pane.no_row(), QUIET))


def _lines(evidence: Evidence, source: Record | None, target: Record | None) -> list[_Line]:
    ours = dict(source.fields) if source else {}
    theirs = dict(target.fields) if target else {}
    judged = {(each.field, each.target_field): each for each in evidence.compared}
    pairs = [names for names in evidence.aligned if names in judged or names[0] in ours or names[1] in theirs]
    lines = []
    for names in (*pairs, *_other_fields(pairs, ours, theirs)):
        values = ours.get(names[0]), theirs.get(names[1])
        agree = _agreement(evidence, names, *values)
        if compared := judged.get(names):
            values = compared.source, compared.target
            agree = _verdict(compared.differs, *values)
        cells = _cell(source, names[0], values[0], agree), _cell(target, names[1], values[1], agree)
        lines.append(_Line(names, *cells, agree))
    return lines


def _other_fields(pairs: list[_Names], ours: _Fields, theirs: _Fields) -> list[_Names]:
    """Two that have the same name share a line."""
    left = [name for name in ours if name not in dict(pairs)]
    right = [name for name in theirs if name not in dict(pairs).values()]
    return [(name, name if name in right else "") for name in left] + [("", it) for it in right if it not in left]


def _verdict(differs: bool, ours: str | None, theirs: str | None) -> bool | None:
    """Values that the judge let pass, but that aren't alike, get no mark."""
    if differs:
        return False
    return True if _alike(ours, theirs) else None


def _agreement(evidence: Evidence, names: _Names, ours: str | None, theirs: str | None) -> bool | None:
    if names not in evidence.aligned or names == evidence.times or not (ours and theirs):
        return None
    return _alike(ours, theirs) if names == evidence.amounts else ours == theirs


def _alike(ours: str | None, theirs: str | None) -> bool:
    number = read_number(ours or "")
    return ours == theirs or (number is not None and number == read_number(theirs or ""))


def _cell(record: Record | None, name: str, value: str | None, agree: bool | None) -> Text:
    if not (record and name):
        return Text()
    style = f"bold {BAD}" if agree is False else ""
    return plain(visible_key(value), style) if value else plain("∅", QUIET)
