"""The report as one HTML page that needs nothing else."""

from collections import Counter
from dataclasses import replace
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

import polars as pl
from jinja2 import Environment, StrictUndefined

from qsync_tui.display.sentences.reports import Heading, Paper
from qsync_tui.messages import Message, word
from qsync_tui.reconcile.reports import tables
from qsync_tui.reconcile.reports.tables import Cell, Report, Table
from qsync_tui.reconcile.reports.workbook import VERDICT_COLOURS
from qsync_tui.text import visible_key

_MOST_ROWS = 5000  # a browser struggles with more; the workbook has them all


def write_page(report: Report, path: Path) -> None:
    summary = report.summary

    def shown(cell: Cell) -> str:
        return (
            f"{cell:,}"
            if isinstance(cell, int)
            else f"{cell:,f}"
            if isinstance(cell, Decimal)
            else visible_key(report.text(cell))
        )

    def listed(title: Message, rows: pl.LazyFrame) -> Table:
        frame, amount = rows.head(_MOST_ROWS).collect(), report.text(Heading.amount()).lower()
        frame = frame.select(column.name for column in frame if column.count())
        cells = [
            [
                Decimal(cell) if cell and name == amount and title == Heading.findings() else cell
                for name, cell in row.items()
            ]
            for row in frame.iter_rows(named=True)
        ]
        return Table(title, [name.capitalize() for name in frame.columns], [*cells])

    by_kind = [
        (
            word(kind),
            kind.value,
            listed(
                Heading.findings(),
                replace(report, items=report.items.filter(kind=kind.value)).findings(),
            ),
        )
        for kind in report.kinds()
    ]
    counts = [Counter[str](), Counter[str]()]
    for day in (each for each in summary.days if each.day):
        counts[0][day.day or ""] += day.source_rows
        counts[1][day.day or ""] += day.target_rows
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(shown=shown)
    template = environment.from_string((files(__package__) / "report.html").read_text("utf-8"))
    text = template.render(
        report=report,
        say=Paper,
        heading=Heading,
        verdict=word(summary.verdict),
        colour=VERDICT_COLOURS[summary.verdict],
        particulars=[*tables.particulars(report), *tables.signature(report)],
        bridges=[
            (tables.bridge(each), [None, *(line.kind.value for line in each.lines), None, None])
            for each in summary.bridge
        ],
        before_days=[tables.causes(summary), *tables.totals_by(summary)],
        days=tables.days(summary),
        counts=counts,
        after_days=[
            tables.coverage(summary),
            tables.acceptances(summary),
            listed(Paper.keep_or_void(), report.keep_or_void()),
        ],
        by_kind=by_kind,
        most=_MOST_ROWS,
    )
    path.write_text(text, "utf-8")
