"""Writing a report of the kind that its suffix names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import polars as pl

from qsync_tui.api.kinds import Kind
from qsync_tui.api.protocol import public_json
from qsync_tui.api.pull_calls import Pulled
from qsync_tui.api.reconciliation_calls import Choice, Export, Summary
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.sheets import write_rows
from qsync_tui.reconcile.finding_list import FindingList, details, public_columns
from qsync_tui.reconcile.verdict import worst_of
from qsync_tui.reports.report_tables import Report
from qsync_tui.wording.messages import Language
from qsync_tui.wording.sentences.general_sentences import General

_JSON_AT_ONCE = 100_000
_OWN_TEXT = ("kind", "cause", "time", "amount")


def write_export(
    export: Export, path: Path, summary: Summary, found: FindingList, choice: Choice, now: int, language: Language
) -> None:
    write_reports(export, path, [report_of(export, summary, found, choice, now, language)])


def report_of(
    export: Export,
    summary: Summary,
    found: FindingList,
    choice: Choice,
    now: int,
    language: Language,
    pulls: Sequence[Pulled] = (),
    fields: Sequence[str] = (),
) -> Report:
    fields = () if export.void_list or export.suffix == ".json" else fields
    whole = choice == Choice() and export.suffix in (".xlsx", ".html")
    items = (
        found.with_fields(fields).filter(pl.col("kind") != Kind.MATCHED.value)
        if whole
        else found.chosen(choice, now, fields)
    )
    return Report(summary, items, found.zone, language, choice.filter, fields, pulls)


def write_reports(export: Export, path: Path, reports: Sequence[Report]) -> None:
    """Several come after one page for them all. A CSV takes only one."""
    report = reports[0]
    try:
        if export.suffix == ".json":
            _write_json(reports, path)
        elif export.suffix == ".csv":
            write_rows(
                report.keep_or_void() if export.void_list else report.findings(),
                path,
                ".csv",
                trusted=() if export.void_list else _OWN_TEXT,
            )
        elif export.suffix == ".xlsx":
            from qsync_tui.reports.excel_report import write_workbook  # slow to load

            write_workbook(reports, path, void_list=export.void_list)
        else:
            from qsync_tui.reports.html_report import write_page

            write_page(reports, path)
    except OSError as error:
        raise UsageError(General.cant_write(export.path or path, error.strerror or error)) from None


def _write_json(reports: Sequence[Report], path: Path) -> None:
    with path.open("wb") as file:
        if len(reports) == 1:
            file.writelines(_json_of(reports[0]))
            return
        verdict = worst_of([each.summary.verdict for each in reports])
        file.write(b'{"verdict":' + public_json(verdict) + b',"reconciliations":[')
        for place, report in enumerate(reports):
            file.write(b"," if place else b"")
            file.writelines(_json_of(report))
        file.write(b"]}\n")


def _json_of(report: Report) -> Iterator[bytes]:
    """The summary's fields, then `findings`, one to a line."""
    yield public_json(msgspec.structs.replace(report.summary, days=[])).removesuffix(b"}")
    yield b',"pulls":' + public_json(report.pulls) + b',"findings":[\n'
    for index, rows in enumerate(report.items.iter_slices(_JSON_AT_ONCE)):
        finding = pl.struct(*public_columns(report.zone), detail=details(rows, "en"))
        yield b",\n" if index else b""
        yield rows.select(finding.struct.json_encode().str.join(",\n").cast(pl.Binary)).item()
    yield b"\n]}\n"
