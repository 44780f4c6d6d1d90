"""The Excel workbook. Its first sheet is one page to sign. No cell is a formula."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from qsync_tui.api.kinds import Verdict
from qsync_tui.api.reconciliation_calls import Statement
from qsync_tui.display.layouts import last_day
from qsync_tui.reconcile.filters import IS_FINDING
from qsync_tui.reports import report_tables
from qsync_tui.reports.report_tables import Cell, Report, Table
from qsync_tui.wording.messages import Message, word
from qsync_tui.wording.sentences.close_sentences import Close
from qsync_tui.wording.sentences.report_sentences import Heading, Paper

_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 15
_MONEY = "#,##0.00################"
_LINES_ON_A_PAGE = 45
_HALF_WIDTHS = (38, 11, 11, 17)  # of a statement's item, day, age and amount
_GUTTER_WIDTH = 3
_TITLE = {"bold": True, "font_size": 16, "valign": "vcenter", "shrink": True}
VERDICT_COLOURS = {Verdict.PASS: "#1a7f37", Verdict.FAIL: "#c62828", Verdict.INCONCLUSIVE: "#9a6700"}


class Workbook:
    def __init__(self, report: Report, path: Path) -> None:
        self.report = report
        self.prefix = ""  # of each sheet's name, where there are several reconciliations
        self.book = book = xlsxwriter.Workbook(
            path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
        )
        heading = {"bold": True, "bg_color": "#1f3a5f", "font_color": "#ffffff"}
        self._heading = book.add_format(heading)
        self._over_numbers = book.add_format(heading | {"align": "right"})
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
        text = self.report.text(cell)
        cut = self.report.text(Paper.cut_short())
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
        remaining = iter(all_rows)
        while first := list(islice(remaining, 200)):
            sheet = self._new_sheet(title)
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

    def _new_sheet(self, title: Message) -> Any:
        name = re.sub(r"[][:*?/\\']", " ", self.prefix + self.report.text(title))[:26]
        taken = {sheet.name.lower() for sheet in self.book.worksheets()}
        names = chain([name], (f"{name} {number}" for number in count(2)))
        return self.book.add_worksheet(next(each for each in names if each.lower() not in taken))

    def _width(self, cell: Cell) -> int:
        return len(self.report.text(cell).encode("gb18030", "replace"))

    def _page(self, name: Message, title: Message, widths: Sequence[int], *, may_run_on: bool = False) -> Any:
        """A sheet that prints on A4, with its title."""
        sheet = self._new_sheet(name)
        sheet.set_paper(9)
        sheet.fit_to_pages(1, 0 if may_run_on else 1)
        sheet.hide_gridlines(2)
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        sheet.set_row(0, 32)
        self._across(sheet, 0, 0, len(widths) - 2, title, self.book.add_format(_TITLE))
        return sheet

    def _grid(self, sheet: Any, line: int, table: Table) -> int:
        """Returns the line after it."""
        for column, heading in enumerate(table.headings):
            is_number = any(isinstance(row[column], int | Decimal) for row in table.rows)
            sheet.write_string(
                line, column, self.report.text(heading), self._over_numbers if is_number else self._heading
            )
        for index, row in enumerate(table.rows):
            cells = ["" if cell is None else cell for cell in row]
            self._write(sheet, line + 1 + index, cells, self._total if index in table.totals else self._plain)
        return line + 1 + len(table.rows)

    def _to_sign(self, sheet: Any, line: int, entries: Iterable[tuple[Message, Cell]], last: int) -> None:
        first = self._labelled(sheet, line + 1, entries, last) + 1
        underlined = self.book.add_format({"bottom": 1})
        for place, role in enumerate((Paper.prepared_by, Paper.reviewed_by), first):
            sheet.set_row(place, 36)
            self._write(sheet, place, [role(), *[""] * (last - 1), Paper.date()], {str: underlined})

    def add_cover(self, reports: Sequence[Report]) -> None:
        sheet = self._page(Close.cover(), Close.cover(), (22, 10, 12, 12, 16, 10, 20, 20))
        sheet.set_landscape()
        line = self._labelled(sheet, 2, report_tables.when_and_by_whom(reports[0]), 7)
        line = self._grid(sheet, line + 1, report_tables.cover(reports))
        self._to_sign(sheet, line, report_tables.under_cover(reports), 7)

    def add_page_to_sign(self) -> None:
        report = self.report
        summary = self.report.summary
        sheet = self._page(Paper.summary(), Paper.title(summary.name), (26, 14, 28, 22))
        colours = {"bg_color": VERDICT_COLOURS[summary.verdict], "font_color": "#ffffff", "align": "center"}
        sheet.write_string(0, 3, report.text(word(summary.verdict)).upper(), self.book.add_format(_TITLE | colours))
        line = self._labelled(sheet, 2, report_tables.particulars(report), 3)
        for each in summary.bridge:
            line = self._grid(sheet, line + 1, report_tables.bridge(summary, each))
        self._to_sign(sheet, line, report_tables.signature(report), 3)

    def add_statement(self, statement: Statement) -> None:
        summary = self.report.summary
        table = report_tables.statement(summary, statement)
        widths = (*_HALF_WIDTHS, _GUTTER_WIDTH, *_HALF_WIDTHS)
        sheet = self._page(table.title, table.title, widths, may_run_on=len(table.rows) > _LINES_ON_A_PAGE)
        sheet.set_landscape()
        self._write(sheet, 1, [Close.as_at(summary.name, last_day(statement.as_at))], self._plain)
        line = self._grid(sheet, 2, _with_gutter(table))
        self._write(sheet, line + 1, [report_tables.under_statement(statement)], self._plain)
        self._to_sign(sheet, line + 1, report_tables.signature(self.report), len(widths) - 1)

    def _labelled(self, sheet: Any, line: int, entries: Iterable[tuple[Message, Cell]], last: int) -> int:
        label = self.book.add_format({"font_color": "#59636e", "valign": "top"})
        wrapped = self.book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        for heading, cell in entries:
            sheet.set_row(line, min(15 * (self._width(cell) // 66 + 1), 400))  # Excel fits no merged cell by itself
            sheet.write_string(line, 0, self.report.text(heading), label)
            self._across(sheet, line, 1, last, cell, wrapped)
            line += 1
        return line

    def _across(self, sheet: Any, line: int, first: int, last: int, cell: Cell, style: Any) -> None:
        sheet.merge_range(line, first, line, last, "", style)
        sheet.write_string(line, first, self._fitted(cell), style)


def _with_gutter(statement: Table) -> Table:
    """An empty column keeps the left half's amounts apart from the right half's items."""
    half = len(_HALF_WIDTHS)
    headings = [*statement.headings[:half], "", *statement.headings[half:]]
    return replace(statement, headings=headings, rows=[[*row[:half], None, *row[half:]] for row in statement.rows])


def write_workbook(reports: Sequence[Report], path: Path, *, void_list: bool) -> None:
    workbook = Workbook(reports[0], path)
    with workbook.book:
        if len(reports) > 1:
            workbook.add_cover(reports)
        for report in reports:
            workbook.report = report
            workbook.prefix = f"{report.summary.name[:14]} " if len(reports) > 1 else ""
            if void_list:
                _add_copies(workbook)
            else:
                _add_report(workbook)
        if not workbook.book.worksheets():
            sheet = workbook.book.add_worksheet(workbook.report.text(Paper.keep_or_void()))
            sheet.write_string(0, 0, workbook.report.text(Paper.nothing()))


def _add_report(workbook: Workbook) -> None:
    report = workbook.report
    summary = workbook.report.summary
    workbook.add_page_to_sign()
    for statement in summary.statement:
        workbook.add_statement(statement)
    for table in (
        report_tables.brought_forward(summary),
        *report_tables.totals_by(summary),
        report_tables.days(summary),
        report_tables.causes(summary),
    ):
        workbook.add(table)
    for title, wanted in ((Heading.findings(), IS_FINDING), (Paper.other_lines(), ~IS_FINDING)):
        lines = replace(report, items=report.items.filter(wanted)).findings().collect()
        workbook.add_frame(title, lines, [report.text(Heading.amount()).lower()])
    _add_copies(workbook)
    workbook.add(report_tables.coverage(summary))
    workbook.add(report_tables.acceptances(summary))


def _add_copies(workbook: Workbook) -> None:
    copies = workbook.report.keep_or_void().collect()
    workbook.add_frame(Paper.keep_or_void(), copies, copies.columns[6:7] if workbook.report.summary.bridge else ())
