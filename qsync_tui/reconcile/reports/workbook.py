"""The Excel workbook. Its first sheet is one page to sign. No cell is a formula."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from qsync_tui.api.kinds import Verdict
from qsync_tui.display.sentences.reports import Heading, Paper
from qsync_tui.messages import Message, word
from qsync_tui.reconcile.filters import IS_FINDING
from qsync_tui.reconcile.reports import tables
from qsync_tui.reconcile.reports.tables import Cell, Report, Table

_SHEET_ROWS, _CELL_CHARACTERS, _EXACT_DIGITS = 1_048_575, 32_767, 15
_MONEY = "#,##0.00################"
VERDICT_COLOURS = {Verdict.PASS: "#1a7f37", Verdict.FAIL: "#c62828", Verdict.INCONCLUSIVE: "#9a6700"}


class Workbook:
    def __init__(self, report: Report, path: Path) -> None:
        self._report = report
        self.book = book = xlsxwriter.Workbook(
            path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
        )
        heading = {"bold": True, "bg_color": "#1f3a5f", "font_color": "#ffffff"}
        self._heading, self._over_numbers = book.add_format(heading), book.add_format(heading | {"align": "right"})
        kinds = {
            str: {"num_format": "@"},
            int: {"num_format": "#,##0"},
            Decimal: {"num_format": _MONEY, "align": "right"},
        }
        self._plain = {kind: book.add_format(style) for kind, style in kinds.items()}
        self._total = {kind: book.add_format(style | {"bold": True, "top": 1}) for kind, style in kinds.items()}

    def _write(self, sheet: Any, line: int, cells: Sequence[Cell], formats: dict[Any, Any]) -> None:
        for column, cell in enumerate(cells):
            if type(cell) is str and len(cell) <= _CELL_CHARACTERS:
                sheet.write_string(line, column, cell, formats[str])
            elif isinstance(cell, int) or (
                isinstance(cell, Decimal) and len(f"{cell:f}".replace(".", "").strip("-0")) <= _EXACT_DIGITS
            ):
                sheet.write_number(line, column, cell, formats[type(cell)])
            elif cell is not None:  # an amount of more digits than Excel keeps stays text
                sheet.write_string(line, column, self._fitted(cell), formats.get(type(cell), formats[str]))

    def _fitted(self, cell: Cell) -> str:
        text, cut = self._report.text(cell), self._report.text(Paper.cut_short())
        return text if len(text) <= _CELL_CHARACTERS else text[: _CELL_CHARACTERS - len(cut)] + cut

    def add(self, table: Table) -> None:
        self._add(table.title, table.headings, table.rows, table.totals)

    def add_frame(self, title: Message, frame: pl.DataFrame, amounts: Sequence[str] = ()) -> None:
        places = [frame.columns.index(name) for name in amounts]

        def numbered(row: Sequence[Any]) -> Sequence[Cell]:
            cells = list(row)
            for place in places:
                cells[place] = (
                    Decimal(row[place])
                    if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", row[place] or "")
                    else row[place]
                )
            return cells

        self._add(title, frame.columns, map(numbered, frame.iter_rows()))

    def _add(
        self, title: Message, headings: Sequence[Cell], all_rows: Iterable[Sequence[Cell]], totals: Sequence[int] = ()
    ) -> None:
        remaining, name = iter(all_rows), re.sub(r"[][:*?/\\']", " ", self._report.text(title))[:26]
        while first := list(islice(remaining, 200)):
            taken = {sheet.name.lower() for sheet in self.book.worksheets()}
            sheet = self.book.add_worksheet(
                next(each for n in range(1, 9999) if (each := f"{name} {n}" if n > 1 else name).lower() not in taken)
            )
            for column in range(len(headings)):
                sheet.set_column(
                    column, column, min(max(self._width(row[column]) for row in (headings, *first)) + 4, 80)
                )
            self._write(sheet, 0, headings, {str: self._heading})
            for line, row in enumerate(islice(chain(first, remaining), _SHEET_ROWS), 1):
                self._write(sheet, line, row, self._total if line - 1 in totals else self._plain)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, line, len(headings) - 1)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
            sheet.repeat_rows(0)

    def _width(self, cell: Cell) -> int:
        return len(self._report.text(cell).encode("gb18030", "replace"))

    def add_page_to_sign(self) -> None:
        report, book, summary = self._report, self.book, self._report.summary
        sheet = book.add_worksheet(report.text(Paper.summary()))
        sheet.set_paper(9)  # A4
        sheet.fit_to_pages(1, 1)
        sheet.hide_gridlines(2)
        for column, width in enumerate((26, 14, 28, 22)):
            sheet.set_column(column, column, width)
        sheet.set_row(0, 32)
        title = {"bold": True, "font_size": 16, "valign": "vcenter", "shrink": True}
        self._across(sheet, 0, 0, 2, Paper.title(summary.name), book.add_format(title))
        badge = book.add_format(
            title | {"bg_color": VERDICT_COLOURS[summary.verdict], "font_color": "#ffffff", "align": "center"}
        )
        sheet.write_string(0, 3, report.text(word(summary.verdict)).upper(), badge)
        line = self._labelled(sheet, 2, tables.particulars(report))
        for table in map(tables.bridge, summary.bridge):
            for column, heading in enumerate(table.headings):
                sheet.write_string(
                    line + 1, column, report.text(heading), self._over_numbers if column else self._heading
                )
            for index, row in enumerate(table.rows):
                self._write(
                    sheet,
                    line + 2 + index,
                    [row[0], row[1] or "", row[2]],
                    self._total if index in table.totals else self._plain,
                )
            line += len(table.rows) + 2
        line = self._labelled(sheet, line + 1, tables.signature(report))
        underlined = book.add_format({"bottom": 1})
        for line, role in enumerate((Paper.prepared_by, Paper.reviewed_by), line + 1):  # noqa: B020
            sheet.set_row(line, 36)
            self._write(sheet, line, [role(), "", "", Paper.date()], {str: underlined})

    def _labelled(self, sheet: Any, line: int, entries: Iterable[tuple[Message, Cell]]) -> int:
        label = self.book.add_format({"font_color": "#59636e", "valign": "top"})
        wrapped = self.book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for heading, cell in entries:
            sheet.set_row(line, min(15 * (self._width(cell) // 66 + 1), 400))  # Excel fits no merged cell by itself
            sheet.write_string(line, 0, self._report.text(heading), label)
            self._across(sheet, line, 1, 3, cell, wrapped)
            line += 1
        return line

    def _across(self, sheet: Any, line: int, first: int, last: int, cell: Cell, style: Any) -> None:
        sheet.merge_range(line, first, line, last, "", style)
        sheet.write_string(line, first, self._fitted(cell), style)


def write_workbook(report: Report, path: Path, *, void_list: bool) -> None:
    workbook, summary = Workbook(report, path), report.summary
    with workbook.book:
        if not void_list:
            workbook.add_page_to_sign()
            for table in (*tables.totals_by(summary), tables.days(summary), tables.causes(summary)):
                workbook.add(table)
            for title, wanted in ((Heading.findings(), IS_FINDING), (Paper.other_lines(), ~IS_FINDING)):
                lines = replace(report, items=report.items.filter(wanted)).findings().collect()
                workbook.add_frame(title, lines, [report.text(Heading.amount()).lower()])
        copies = report.keep_or_void().collect()
        workbook.add_frame(Paper.keep_or_void(), copies, copies.columns[6:7] if summary.bridge else ())
        for table in () if void_list else (tables.coverage(summary), tables.acceptances(summary)):
            workbook.add(table)
        if not workbook.book.worksheets():
            workbook.book.add_worksheet(report.text(Paper.keep_or_void())).write_string(
                0, 0, report.text(Paper.nothing())
            )
