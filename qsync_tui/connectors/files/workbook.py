"""Excel and OpenDocument workbooks, read by calamine."""

import io
import re
from collections.abc import Iterator, Mapping
from functools import partial, reduce
from string import ascii_uppercase
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import python_calamine as calamine

from qsync_tui.connectors.files import limits
from qsync_tui.connectors.files.archive import check_entries
from qsync_tui.connectors.files.grid import Row, Sheet, number_text
from qsync_tui.connectors.files.source import NoTable, Source, damaged
from qsync_tui.display.sentences.files import File
from qsync_tui.errors import UsageError, suggest

_CELL = re.compile(rb"<(?:\w+:)?c[\s>]")
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]*/>")
_PLACED = rb"""<(?:\w+:)?c\s(?:[^<>]*?\s)??r=["']"""
_COLUMN = re.compile(_PLACED + rb"([A-Z]{1,3})\d")
_ROW = re.compile(_PLACED + rb"[A-Z]{1,3}(\d{1,9})")
_PLACE = re.compile(rb"(" + _PLACED + rb")([A-Z]{1,3})(\d{1,9})")
_SHOWN = (calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet)


def workbook_sheets(source: Source, sheet: str | None) -> dict[str, Sheet]:
    """The named sheet, or all that are shown."""
    content = source.whole(limits.WHOLE_BYTES)
    lines: dict[int, int] = {}
    if content.startswith(b"PK"):
        check_entries(source, limits.WHOLE_BYTES)
        content, lines = _closed_up(source.name, content)
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            if sheet and sheet not in book.sheet_names:
                raise NoTable(File.no_sheet(source.name, sheet, suggest(sheet, book.sheet_names)))
            names = (
                [sheet] if sheet else [each.name for each in book.sheets_metadata if (each.visible, each.typ) == _SHOWN]
            )
            loaded = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except calamine.PasswordError:
        raise UsageError(File.locked(source.name)) from None
    except calamine.CalamineError as error:
        raise damaged(source.name, error) from None
    return {name: Sheet(source.name, each.height, partial(_rows, each, lines)) for name, each in loaded.items()}


def _rows(sheet: calamine.CalamineSheet, lines: Mapping[int, int]) -> Iterator[Row]:
    if not sheet.start:
        return
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for line, cells in enumerate(rows, 1):
        if cells.count("") < len(cells):
            yield Row(lines.get(line, line), [cell if type(cell) is str else _text(cell) for cell in cells])


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        return number_text(cell)
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)


def _closed_up(name: str, content: bytes) -> tuple[bytes, dict[int, int]]:
    """The workbook without the gaps in its sheets, and the line that each row came from.

    Calamine allocates the whole rectangle around a sheet's cells, so one far cell would take gigabytes.
    """
    with ZipFile(io.BytesIO(content)) as book:
        parts = {part: _EMPTY_CELL.sub(b"", book.read(part)) for part in book.namelist()}
        used = {part: (set(map(int, _ROW.findall(xml))), set(_COLUMN.findall(xml))) for part, xml in parts.items()}
    used = {part: (rows, columns) for part, (rows, columns) in used.items() if rows}
    span = sum(max(rows) * max(map(_position, columns)) for rows, columns in used.values())
    filled = sum(len(rows) * len(columns) for rows, columns in used.values())
    if span <= min(max(limits.SPARSE_CELLS, 2 * filled), limits.SHEET_CELLS):
        return content, {}
    lines = dict(enumerate(sorted(set().union(*(rows for rows, _ in used.values()))), 1))
    moved = {line: row for row, line in lines.items()}
    span = sum(moved[max(rows)] * len(columns) for rows, columns in used.values())
    # A cell with no place of its own follows the one before it, and might land on another if that one moved.
    if span > limits.SHEET_CELLS or any(len(_CELL.findall(parts[p])) > len(_COLUMN.findall(parts[p])) for p in used):
        raise UsageError(File.too_many_cells(name, limits.SHEET_CELLS))
    closed = io.BytesIO()
    with ZipFile(closed, "w", ZIP_DEFLATED, compresslevel=1) as book, ZipFile(io.BytesIO(content)) as original:
        for part, xml in parts.items():
            book.writestr(part, _moved(xml, moved, used[part][1]) if part in used else original.read(part))
    return closed.getvalue(), lines


def _moved(xml: bytes, rows: Mapping[int, int], columns: set[bytes]) -> bytes:
    letters = {column: _letters(position) for position, column in enumerate(sorted(columns, key=_position), 1)}
    return _PLACE.sub(lambda cell: b"%s%s%d" % (cell[1], letters[cell[2]], rows[int(cell[3])]), xml)


def _position(letters: bytes) -> int:
    return reduce(lambda position, letter: position * 26 + letter - ord("A") + 1, letters, 0)


def _letters(position: int) -> bytes:
    return _letters((position - 1) // 26) + ascii_uppercase[(position - 1) % 26].encode() if position else b""
