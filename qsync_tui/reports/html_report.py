"""The report as one HTML page that needs nothing else."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from importlib.resources import files
from pathlib import Path

import polars as pl
from jinja2 import Environment, StrictUndefined

from qsync_tui.api.reconciliation_calls import Summary
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.layouts import bridge_steps, last_day
from qsync_tui.reports import report_tables
from qsync_tui.reports.excel_report import VERDICT_COLOURS
from qsync_tui.reports.report_tables import Cell, Report, Table
from qsync_tui.wording.messages import Message, word
from qsync_tui.wording.sentences.close_sentences import Close
from qsync_tui.wording.sentences.report_sentences import Heading, Paper

_MOST_ROWS = 5000  # a browser struggles with more; the workbook has them all


def write_page(reports: Sequence[Report], path: Path) -> None:
    first = reports[0]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(shown=partial(_shown, first))
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    text = template.render(
        language=first.language,
        say=Paper,
        heading=Heading,
        most=_MOST_ROWS,
        cover=report_tables.cover(reports) if len(reports) > 1 else None,
        over_cover=list(report_tables.when_and_by_whom(first)),
        under_cover=list(report_tables.under_cover(reports)),
        parts=[_part(each) for each in reports],
    )
    path.write_text(text, "utf-8")


def _shown(report: Report, cell: Cell) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:,f}" if isinstance(cell, Decimal) else visible_key(report.text(cell))


def _part(report: Report) -> dict[str, object]:
    """What the page shows of one reconciliation."""
    summary = report.summary
    of_kinds = {kind: replace(report, items=report.items.filter(kind=kind.value)).findings() for kind in report.kinds()}
    copies = _listed(Paper.keep_or_void(), report.keep_or_void())
    return {
        "name": summary.name,
        "verdict": word(summary.verdict),
        "colour": VERDICT_COLOURS[summary.verdict],
        "particulars": [*report_tables.particulars(report), *report_tables.signature(report)],
        "signature": list(report_tables.signature(report)),
        "bridges": [
            (report_tables.bridge(summary, it), [step.kind for step in bridge_steps(summary, it)])
            for it in summary.bridge
        ],
        "statements": [
            (
                report_tables.statement(summary, it),
                Close.as_at(summary.name, last_day(it.as_at)),
                report_tables.under_statement(it),
            )
            for it in summary.statement
        ],
        "before_days": [
            report_tables.brought_forward(summary),
            report_tables.causes(summary),
            *report_tables.totals_by(summary),
        ],
        "days": report_tables.days(summary),
        "counts": _rows_by_day(summary),
        "after_days": [report_tables.coverage(summary), report_tables.acceptances(summary), copies],
        "by_kind": [
            (word(kind), kind.value, _listed(Heading.findings(), rows, report.text(Heading.amount()).lower()))
            for kind, rows in of_kinds.items()
        ],
    }


def _rows_by_day(summary: Summary) -> tuple[Counter[str], Counter[str]]:
    """The source's and the target's, of all currencies together."""
    source = Counter[str]()
    target = Counter[str]()
    for total in summary.days:
        if total.day:
            source[total.day] += total.source_rows
            target[total.day] += total.target_rows
    return source, target


def _listed(title: Message, rows: pl.LazyFrame, amount: str | None = None) -> Table:
    """Without its empty columns."""
    frame = rows.head(_MOST_ROWS).collect()
    frame = frame.select(column.name for column in frame if column.count())
    named = frame.iter_rows(named=True)
    cells = [[Decimal(cell) if cell and name == amount else cell for name, cell in row.items()] for row in named]
    return Table(title, [name.capitalize() for name in frame.columns], [*cells])
