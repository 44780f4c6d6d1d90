"""Reports as CSV, Excel or one HTML page. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from importlib.resources import files
from itertools import islice
from typing import Any

from jinja2 import Environment, StrictUndefined

from qsync_tui.errors import UsageError
from qsync_tui.reconcile.advice import next_step
from qsync_tui.text import visible, visible_key, words

Report = dict[str, Any]
Table = tuple[Sequence[str], Iterable[Sequence[Any]]]

_SHEET_ROWS = 1_048_575
_PAGE_ROWS = 5000  # a browser struggles with more; the workbook has them all
_FORMULA = re.compile(r"(?![-+]?[\d,]*\.?\d+$)[\s\ufeff]*[=+\-@＝＋－＠]|[\t\r]")
_VERDICT_COLOURS = {"pass": "#1a7f37", "fail": "#c62828", "inconclusive": "#9a6700"}


def render_report(report: Report, suffix: str) -> bytes:
    if suffix == ".html":
        return _page(report)
    if suffix == ".csv":
        return _csv(_findings(report))
    if suffix != ".xlsx":
        raise UsageError("A report is a .xlsx, .html or .csv file.")
    sheets = {"Summary": _summary(report), "By day": _days(report), "By cause": _causes(report)}
    sheets |= {"Findings": _findings(report), "Keep or void": _keep_or_void(report)}
    sheets |= {"Coverage": _coverage(report), "Accepted": _acceptances(report)}
    return _workbook(sheets)


def render_void_list(report: Report, suffix: str) -> bytes:
    if suffix not in (".csv", ".xlsx"):
        raise UsageError("A keep-or-void list is a .xlsx or .csv file.")
    return _csv(_keep_or_void(report)) if suffix == ".csv" else _workbook({"Keep or void": _keep_or_void(report)})


def _when(time: str | None) -> str:
    return (time or "")[:19].replace("T", " ")


def _summary(report: Report) -> Table:
    source, target = report["source"], report["target"]
    rows: list[Sequence[Any]] = [("Verdict", report["verdict"].upper())]
    rows += [("In doubt", doubt) for doubt in report["doubts"]]
    rows += [("From", report.get("from") or "the beginning"), ("To", report.get("to") or "the end")]
    rows += [("As of", report["as_of"]), ("Run by", report.get("by"))]
    rows += [("Source", f"{source['name']}, by {source['key']}"), ("Target", f"{target['name']}, by {target['key']}")]
    rows += [("Compared", f"{ours} with {theirs}") for ours, theirs in report["compared"]]
    rows += [("Source rows", source["rows"]), ("Target rows", target["rows"]), ("Matched", report["matched"])]
    rows += [("Open findings", report["open"]), ("Accepted findings", report["accepted"])]
    rows += [("Pending", report["pending"]), ("Out of scope", report["out_of_scope"])]
    if report.get("since"):
        rows += [("Previous run", report["since"]), ("New since", report["new"]), ("Cleared since", report["cleared"])]
    return ("Reconciliation", report["name"]), rows + [("Note", note) for note in report.get("notes", [])]


def _days(report: Report) -> Table:
    totals = report["totals"]
    amounts = ["source_amount", "target_amount", "difference"] if totals["field"] else []
    rows = (
        [line["day"], line["source_rows"], line["target_rows"], *(Decimal(line[name]) for name in amounts)]
        for line in (*totals["days"], totals["total"])
    )
    return [words(name).capitalize() for name in ("day", "source_rows", "target_rows", *amounts)], rows


def _causes(report: Report) -> Table:
    rows = [
        [
            words(group["kind"]),
            words(group["cause"]),
            group["findings"],
            group["accepted"],
            "; ".join(group.get("shared", [])),
            next_step(group["kind"], group["cause"]),
        ]
        for group in report["groups"]
    ]
    return ("Kind", "Cause", "Findings", "Accepted", "They share", "Next step"), rows


def _findings(report: Report) -> Table:
    accepted = {each["id"]: f"by {each['actor']}: {each['reason']}" for each in report["acceptances"]}
    rows = (
        [
            each["kind"],
            each["key"],
            each["cause"],
            each["detail"],
            _when(each["time"]),
            accepted.get(each["acceptance_id"], ""),
        ]
        for each in report["findings"]
    )
    return ("kind", "key", "cause", "detail", "time", "accepted"), rows


def _keep_or_void(report: Report) -> Table:
    rows = (
        [each["key"], copy["action"], copy["side"], copy["id"], copy["key"], _when(copy["time"]), *copy["values"]]
        for each in report["findings"]
        if not each["accepted"]
        for copy in each.get("rows", [])
    )
    return ("key", "action", "side", "id", "written as", "time", *(ours for ours, _ in report["compared"])), rows


def _coverage(report: Report) -> Table:
    rows = [
        [role, report[role]["name"], _when(each["from"]), _when(each["to"]), each["status"], each["reason"]]
        for role in ("source", "target")
        for each in report[role]["coverage"]
    ]
    return ("Side", "Strategy", "From", "To", "Status", "Reason"), rows


def _acceptances(report: Report) -> Table:
    rows = [[_when(a["made_at"]), a["actor"], f"{a['name']}: {a['what']}", a["reason"]] for a in report["acceptances"]]
    return ("When", "Who", "What", "Why"), rows


def _csv(table: Table) -> bytes:
    text = io.StringIO()
    header, rows = table
    writer = csv.writer(text)
    for row in (header, *rows):
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads Chinese as garbage


def _workbook(sheets: dict[str, Table]) -> bytes:
    import xlsxwriter  # slow to load, and most engines never export

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bg_color": "#1f3a5f", "font_color": "#ffffff"})
        text = book.add_format({"num_format": "@"})
        count = book.add_format({"num_format": "#,##0"})
        money = book.add_format({"num_format": "#,##0.00########"})
        for title, (header, all_rows) in sheets.items():
            remaining = iter(all_rows)
            for part, rows in enumerate(iter(lambda: list(islice(remaining, _SHEET_ROWS)), []), 1):  # noqa: B023
                sheet = book.add_worksheet(title if part == 1 else f"{title} {part}")
                for line, row in enumerate([header, *rows]):
                    for column, cell in enumerate(row):
                        # Excel keeps 15 digits of a number, so a longer amount stays text.
                        if isinstance(cell, int) or (isinstance(cell, Decimal) and len(cell.as_tuple().digits) <= 15):
                            sheet.write_number(line, column, cell, count if isinstance(cell, int) else money)
                        elif cell is not None:
                            sheet.write_string(line, column, str(cell), text if line else heading)
                for column in range(len(header)):
                    widest = max(len(str(row[column] or "").encode("gb18030")) for row in (header, *rows[:200]))
                    sheet.set_column(column, column, min(widest + 4, 80))
                sheet.freeze_panes(1, 0)
                if title != "Summary":
                    sheet.autofilter(0, 0, len(rows), len(header) - 1)
        if not book.worksheets():
            book.add_worksheet(next(iter(sheets))).write_string(0, 0, "Nothing to list.")
    return content.getvalue()


def _page(report: Report) -> bytes:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(words=words, when=_when, key=visible_key, visible=visible, cell=_cell)
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    tables = {
        "days": _days,
        "causes": _causes,
        "copies": _keep_or_void,
        "coverage": _coverage,
        "accepted": _acceptances,
    }
    shown = {
        name: (header, list(islice(rows, _PAGE_ROWS))) for name in tables for header, rows in [tables[name](report)]
    }
    colour = _VERDICT_COLOURS[report["verdict"]]
    return template.render(report=report, tables=shown, most=_PAGE_ROWS, colour=colour).encode()


def _cell(value: Any) -> str:
    return f"{value:,}" if isinstance(value, int | Decimal) else visible(value)
