"""Finding the header among the titles, and the wanted columns in it."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.file_bytes import NoColumn, NoTable
from qsync_tui.connectors.files.grid import TYPED, Grid, Row
from qsync_tui.grammars.field_paths import steps_of
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.file_sentences import File

_JOINERS = re.compile(r'[\s_"]+|(?<=\w)-(?=\w)')
_NO_HEADING = re.compile(r"[\W\d]*|.*[:：].*|#.+|sep=.?", re.DOTALL)


class HeaderRows(NamedTuple):
    first: int  # in the grid's top rows
    last: int
    headings: Sequence[str]
    groups: Sequence[str] = ()  # for each column, the heading that stands over it and its neighbours


@dataclass(frozen=True)
class Header:
    rows: HeaderRows
    width: int
    places: dict[str, str]  # each column's place in a batch, by the name it is given


def bare(cell: str) -> str:
    """A cell without any wrapping: for telling what it is, and never for its value."""
    cell = cell.strip().lstrip("\ufeff`'").removesuffix(TYPED)
    return (cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell).strip()


@lru_cache(maxsize=4096)  # the top rows are looked through several times
def folded(heading: str) -> str:
    return _JOINERS.sub("", unicodedata.normalize("NFKC", bare(heading))).casefold() or heading.strip()


def found_in(cells: Iterable[str], wanted: Sequence[str]) -> int:
    headings = set(map(folded, cells)) - {""}
    return sum(any(folded(spelling) in headings for spelling in _spellings(name)) for name in wanted)


def likeliest(top: Sequence[Row], wanted: Sequence[str]) -> tuple[int, int]:
    """The index of the likeliest header, and how many wanted columns it has. An early one loses no rows."""
    found = []
    for row in top:
        found.append(found_in(row.cells, wanted))
        if found[-1] == len(wanted) > 1:
            break
    most = max(found)
    if most > 1:
        return found.index(most), most
    # One name may also be a label among the titles, but those are narrow.
    widths = {index: _headings(row.cells) for index, row in enumerate(top) if found[index] == most}
    widest = max(widths.values())
    return next(index for index, width in widths.items() if width * 2 > widest or width == widest), most


def header_of(grid: Grid, rows: HeaderRows, wanted: Sequence[str]) -> Header:
    cells = rows.headings
    _check_no_group_is_wanted(grid.name, rows, wanted)
    if found_in(cells, wanted) < len(wanted) or not wanted:
        _check_text(grid)
    width = max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=1)
    if width > file_limits.COLUMNS:
        raise UsageError(File.too_wide(grid.name, file_limits.COLUMNS))
    return Header(rows, width, places_of(grid.name, cells[:width], wanted))


def _check_no_group_is_wanted(file: str, rows: HeaderRows, wanted: Sequence[str]) -> None:
    """To read its first column alone would leave the others' money out."""
    for name in wanted:
        parts = [rows.headings[place] for place, group in enumerate(rows.groups) if found_in([group], [name])]
        if parts and not found_in(rows.headings, [name]):
            raise NoColumn(File.over_several_columns(file, name, joined(parts)), name)


def places_of(file: str, headings: Sequence[str], wanted: Sequence[str]) -> dict[str, str]:
    """Each column's place, by its heading, or by the name that it is wanted under."""
    asked = dict(_located(file, headings, name) for name in wanted)
    places: dict[str, str] = {}
    for place, heading in enumerate(headings):
        name = bare(heading)
        while not name or name in places or asked.get(name, place) != place:
            name = f"{name or 'column'}_{place + 1}"
        places |= dict.fromkeys([each for each in asked if asked[each] == place] or [name], str(place))
    return places


def _located(file: str, headings: Sequence[str], name: str) -> tuple[str, int]:
    for spelling in _spellings(name):
        for form in (bare, folded):
            places = [place for place, heading in enumerate(headings) if form(heading) == form(spelling) != ""]
            if len(places) > 1:
                raise UsageError(File.two_columns(file, spelling))
            if places:
                return spelling, places[0]
    raise NoColumn(File.no_column(file, name, suggest(name, filter(None, map(bare, headings)))), name)


def _spellings(name: str) -> tuple[str, ...]:
    """The name, then its first step if it is a path."""
    return name, *steps_of(name)[:1]


def _headings(cells: Sequence[str]) -> float:
    """How many cells could be headings. A row with none still comes before a blank one."""
    return sum(not _NO_HEADING.fullmatch(cell) for cell in cells) or bool("".join(cells).strip()) / 2


def _check_text(grid: Grid) -> None:
    """Where the header isn't found, the cause may lie deeper."""
    if any("\0" in cell for row in grid.top[:2] for cell in row.cells):
        raise NoTable(File.not_text(grid.name))
    if line := next((row.line for row in grid.top if "\ufffd" in "".join(row.cells)), None):
        raise NoTable(File.bad_encoding(grid.name, str(line)))
