"""Excel and OpenDocument workbooks, read by calamine."""

import io
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import python_calamine as calamine

from qsync_tui.basics.errors import UsageError, suggest
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.archive import check_entries
from qsync_tui.connectors.files.file_bytes import NoTable, Source, damaged
from qsync_tui.connectors.files.grid import Merge, Row, Sheet, number_text
from qsync_tui.connectors.files.sheet_xml import prepared
from qsync_tui.wording.sentences.file_sentences import File

_SHOWN = (calamine.SheetVisibleEnum.Visible, calamine.SheetTypeEnum.WorkSheet)


def workbook_sheets(source: Source, sheet: str | None) -> dict[str, Sheet]:
    """The named sheet, or all that are shown."""
    content = source.whole(file_limits.WHOLE_BYTES)
    lines: dict[int, int] = {}
    if content.startswith(b"PK"):
        check_entries(source, file_limits.WHOLE_BYTES)
        content, lines = prepared(source.name, content)
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            loaded = {name: _with_merges(book, name) for name in _names(source, book, sheet)}
    except calamine.PasswordError:
        raise UsageError(File.locked(source.name)) from None
    except calamine.CalamineError as error:
        raise damaged(source.name, error) from None
    return {
        name: Sheet(source.name, each.height, partial(_rows, each, lines), merges)
        for name, (each, merges) in loaded.items()
    }


def _with_merges(book: calamine.CalamineWorkbook, name: str) -> tuple[calamine.CalamineSheet, list[Merge]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    left = sheet.start[1] if sheet.start else 0
    ranges = sheet.merged_cell_ranges
    return sheet, [Merge(column - left, top + 1, bottom + 1) for (top, column), (bottom, _) in ranges if bottom > top]


def _names(source: Source, book: calamine.CalamineWorkbook, sheet: str | None) -> list[str]:
    if not sheet:
        return [each.name for each in book.sheets_metadata if (each.visible, each.typ) == _SHOWN]
    if sheet not in book.sheet_names:
        raise NoTable(File.no_sheet(source.name, sheet, suggest(sheet, book.sheet_names)))
    return [sheet]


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
