"""What must be changed in a workbook's XML before calamine reads it.

Calamine reads a formula that was saved without its result as an empty cell, so each such formula gets a mark. And it
allocates the whole rectangle around a sheet's cells, so the gaps before a far cell are closed up.
"""

import io
import re
from collections.abc import Collection, Mapping
from functools import reduce
from string import ascii_uppercase
from zipfile import ZIP_DEFLATED, ZipFile

from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.grid import NO_RESULT
from qsync_tui.wording.sentences.file_sentences import File

_CELL = re.compile(rb"<(?:\w+:)?c[\s>]")
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]*/>")
_PLACED = rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)??r=["']"""
_COLUMN = re.compile(_PLACED + rb"([A-Z]{1,3})\d")
_ROW = re.compile(_PLACED + rb"[A-Z]{1,3}(\d{1,9})")
_PLACE = re.compile(rb"(" + _PLACED + rb")([A-Z]{1,3})(\d{1,9})")
_MERGE = re.compile(rb"""(<(?:\w+:)?mergeCell)\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)["']\s*(?:/>|></[^<>]*>)""")
_ANY_FORMULA = re.compile(rb"[<:]f[\s/>]")
_FORMULA = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c(?P<attributes>(?:\s[^<>]*)?)>\s*<(?P=prefix)f\b[^<>]*>(?:[^<]*</(?P=prefix)f>)?\s*"
    rb"(?P<saved><(?P=prefix)v\b[^<>]*>(?:(?P<result>[^<]*)</(?P=prefix)v>)?)?\s*</(?P=prefix)c>"
)
_TYPE = re.compile(rb"""\st=["'](\w+)["']""")
_TO_BE_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_OPEN_FORMULA = re.compile(
    rb"<table:table-cell(?=[^<>]*table:formula=)(?![^<>]*value-type=)([^<>]*?)(?:/>|>\s*</[^<>]*>)"
)


class _Sheet:
    """The rows and columns in which it has anything."""

    def __init__(self, xml: bytes) -> None:
        self.xml = _EMPTY_CELL.sub(b"", xml)
        self.rows = set(map(int, _ROW.findall(self.xml)))
        self.columns = set(_COLUMN.findall(self.xml))

    def has_unplaced_cells(self) -> bool:
        """A cell with no place of its own follows the one before it, and might land on another if that one moved."""
        return len(_CELL.findall(self.xml)) > len(_COLUMN.findall(self.xml))


def prepared(name: str, content: bytes) -> tuple[bytes, dict[int, int]]:
    """The workbook, and the line that each row came from, if any has moved."""
    with ZipFile(io.BytesIO(content)) as book:
        original = {part: book.read(part) for part in book.namelist()}
    parts = original | _with_formulas_marked({part: xml for part, xml in original.items() if part.endswith(".xml")})
    closed_up, lines = _closed_up(name, parts)
    parts |= closed_up
    if parts == original:
        return content, {}
    packed = io.BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for part, xml in parts.items():
            book.writestr(part, xml)
    return packed.getvalue(), lines


def _with_formulas_marked(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    mark = NO_RESULT.encode()
    if b"table:formula" in (document := parts.get("content.xml", b"")):
        cell = rb'<table:table-cell\1 office:value-type="string"><text:p>%b</text:p></table:table-cell>' % mark
        return {"content.xml": _OPEN_FORMULA.sub(cell, document)}
    sheets = {part: xml for part, xml in parts.items() if _ANY_FORMULA.search(xml)}
    # XlsxWriter and its kin save 0 for every formula, and ask Excel to calculate them all on opening.
    results = (found["result"] for xml in sheets.values() for found in _FORMULA.finditer(xml))
    never_calculated = _TO_BE_CALCULATED.search(parts.get("xl/workbook.xml", b"")) and set(results) <= {b"0", b"", None}

    def marked(found: re.Match[bytes]) -> bytes:
        is_empty_text = found["saved"] and _TYPE.findall(found["attributes"]) == [b"str"]
        if is_empty_text or (found["result"] and not never_calculated):
            return found[0]
        prefix, attributes = found["prefix"], _TYPE.sub(b"", found["attributes"])
        return b'<%bc%b t="str"><%bv>%b</%bv></%bc>' % (prefix, attributes, prefix, mark, prefix, prefix)

    return {part: _FORMULA.sub(marked, xml) for part, xml in sheets.items()}


def _closed_up(name: str, parts: Mapping[str, bytes]) -> tuple[dict[str, bytes], dict[int, int]]:
    """The sheets without their gaps, if those are wide, and the line that each row came from."""
    sheets = {part: sheet for part, xml in parts.items() if (sheet := _Sheet(xml)).rows}
    if not _is_sparse(sheets.values()):
        return {}, {}
    lines = dict(enumerate(sorted(set().union(*(sheet.rows for sheet in sheets.values()))), 1))
    moved = {line: row for row, line in lines.items()}
    span = sum(moved[max(sheet.rows)] * len(sheet.columns) for sheet in sheets.values())
    if span > file_limits.SHEET_CELLS or any(map(_Sheet.has_unplaced_cells, sheets.values())):
        raise UsageError(File.too_many_cells(name, file_limits.SHEET_CELLS))
    return {part: _moved(sheet.xml, moved, sheet.columns) for part, sheet in sheets.items()}, lines


def _is_sparse(sheets: Collection[_Sheet]) -> bool:
    span = sum(max(sheet.rows) * max(map(_position, sheet.columns)) for sheet in sheets)
    filled = sum(len(sheet.rows) * len(sheet.columns) for sheet in sheets)
    return span > min(max(file_limits.SPARSE_CELLS, 2 * filled), file_limits.SHEET_CELLS)


def _moved(xml: bytes, rows: Mapping[int, int], columns: set[bytes]) -> bytes:
    letters = {column: _letters(position) for position, column in enumerate(sorted(columns, key=_position), 1)}

    def merge(found: re.Match[bytes]) -> bytes:
        """It keeps its lines, since each row is still known by the line that it came from."""
        opening, column, first, last = found.groups()
        moved = letters.get(column)
        return b'%s ref="%s%s:%s%s"/>' % (opening, moved, first, moved, last) if moved else b""

    xml = _MERGE.sub(merge, xml)
    return _PLACE.sub(lambda cell: b"%s%s%d" % (cell[1], letters[cell[2]], rows[int(cell[3])]), xml)


def _position(letters: bytes) -> int:
    return reduce(lambda position, letter: position * 26 + letter - ord("A") + 1, letters, 0)


def _letters(position: int) -> bytes:
    return _letters((position - 1) // 26) + ascii_uppercase[(position - 1) % 26].encode() if position else b""
