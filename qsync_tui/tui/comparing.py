"""A source row beside a target row, with the fields that differ marked."""

from typing import NamedTuple

from rich.text import Text

from qsync_tui.amounts import read_number
from qsync_tui.api.screen import Evidence, Record
from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, line
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.screen import Pane
from qsync_tui.messages import Message
from qsync_tui.text import visible_key
from qsync_tui.tui.layout import fitted


class _Line(NamedTuple):
    names: tuple[str, str]
    values: tuple[Text, Text]
    agree: bool | None  # None where they aren't compared


def side_by_side(evidence: Evidence, source: Record | None, target: Record | None, width: int) -> list[Text]:
    """A heading, then what differs, what is compared, and the other fields."""
    lines = sorted(_lines(evidence, source, target), key=lambda each: each.agree is not False)
    headings = (_heading(Heading.source(), source, evidence), _heading(Heading.target(), target, evidence))
    wanted = [max(cell.cell_len for cell in side) for side in zip(headings, *(it.values for it in lines), strict=True)]
    names = [line((" → ".join(dict.fromkeys(filter(None, each.names))), QUIET)) for each in lines]
    if max((name.cell_len for name in names), default=0) + sum(wanted) + 5 > width:  # the values matter more
        names = [line((each.names[0] or each.names[1], QUIET)) for each in lines]
    name_width = min(max((name.cell_len for name in names), default=0), max(width - sum(wanted) - 5, width // 4))
    room = width - name_width - 5
    left = min(wanted[0], max(room // 2, room - wanted[1]))

    def drawn(name: Text, values: tuple[Text, Text], mark: object) -> Text:
        return line(
            fitted(name, name_width), "  ", fitted(values[0], left), " ", mark, " ", fitted(values[1], room - left)
        )

    marks = {True: ("=", GOOD), False: ("≠", f"bold {BAD}"), None: " "}
    return [
        drawn(Text(), headings, " "),
        *(drawn(name, each.values, marks[each.agree]) for name, each in zip(names, lines, strict=True)),
    ]


def _heading(role: Message, record: Record | None, evidence: Evidence) -> Text:
    label = (
        (Pane.candidate(), f"bold {WARN}") if record in evidence.candidates else (str(role).upper(), f"bold {QUIET}")
    )
    return line(label, " ", (visible_key(record.id) if record else Pane.no_row(), QUIET))


def _lines(evidence: Evidence, source: Record | None, target: Record | None) -> list[_Line]:
    ours, theirs = (dict(each.fields) if each else {} for each in (source, target))
    judged = {(each.field, each.target_field): each for each in evidence.compared}
    pairs = [names for names in evidence.aligned if names in judged or names[0] in ours or names[1] in theirs]
    taken = [{names[side] for names in pairs} for side in (0, 1)]
    others = [(name, name if name in theirs.keys() - taken[1] else "") for name in ours if name not in taken[0]]
    others += [("", name) for name in theirs if name not in taken[1] and (name, name) not in others]
    lines = []
    for names in (*pairs, *others):
        values, agree = (ours.get(names[0]), theirs.get(names[1])), None
        if compared := judged.get(names):
            values = (compared.source, compared.target)
            agree = False if compared.differs else _alike(*values) or None
        elif names in pairs and names != evidence.times and all(values):
            agree = values[0] == values[1] or (_alike(*values) if names == evidence.amounts else False)
        style = f"bold {BAD}" if agree is False else ""
        cells = [
            _value(value, style) if name and row else Text()
            for value, name, row in zip(values, names, (source, target), strict=True)
        ]
        lines.append(_Line(names, (cells[0], cells[1]), agree))
    return lines


def _alike(ours: str | None, theirs: str | None) -> bool:
    number = read_number(ours or "")
    return ours == theirs or (number is not None and number == read_number(theirs or ""))


def _value(text: str | None, style: str) -> Text:
    return line((visible_key(text), style) if text else ("∅", QUIET))
