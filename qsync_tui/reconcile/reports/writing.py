"""Writing a report of the kind that its suffix names."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import polars as pl

from qsync_tui.api.base import public_json
from qsync_tui.api.kinds import Kind
from qsync_tui.api.pulling import Pulled
from qsync_tui.api.reconciling import Choice, Export, Summary
from qsync_tui.display.sentences.general import General
from qsync_tui.errors import UsageError
from qsync_tui.messages import Language
from qsync_tui.reconcile.listing import FindingList, details, public_columns
from qsync_tui.reconcile.reports.tables import Report
from qsync_tui.sheets import write_rows

_JSON_AT_ONCE = 100_000
_OWN_TEXT = ("kind", "cause", "time", "amount")


def write_export(
    export: Export,
    path: Path,
    summary: Summary,
    found: FindingList,
    choice: Choice,
    now: int,
    language: Language,
    pulls: Sequence[Pulled] = (),
    fields: Sequence[str] = (),
) -> None:
    fields = () if export.void_list or export.suffix == ".json" else fields
    whole = choice == Choice() and export.suffix in (".xlsx", ".html")
    items = (
        found.with_fields(fields).filter(pl.col("kind") != Kind.MATCHED.value)
        if whole
        else found.chosen(choice, now, fields)
    )
    report = Report(summary, items, found.zone, language, choice.filter, fields)
    try:
        if export.suffix == ".json":
            _write_json(report, pulls, path)
        elif export.suffix == ".csv":
            write_rows(
                report.keep_or_void() if export.void_list else report.findings(),
                path,
                ".csv",
                trusted=() if export.void_list else _OWN_TEXT,
            )
        elif export.suffix == ".xlsx":
            from qsync_tui.reconcile.reports.workbook import write_workbook  # slow to load

            write_workbook(report, path, void_list=export.void_list)
        else:
            from qsync_tui.reconcile.reports.page import write_page

            write_page(report, path)
    except OSError as error:
        raise UsageError(General.cant_write(export.path or path, error.strerror or error)) from None


def _write_json(report: Report, pulls: Sequence[Pulled], path: Path) -> None:
    """The summary's fields, then `findings`, one to a line."""
    head = public_json(msgspec.structs.replace(report.summary, days=[]))[:-1] + b',"pulls":' + public_json(pulls)
    with path.open("wb") as file:
        file.write(head + b',"findings":[\n')
        for index, rows in enumerate(report.items.iter_slices(_JSON_AT_ONCE)):
            lines = rows.select(
                pl.struct(*public_columns(report.zone), detail=details(rows, "en")).struct.json_encode().str.join(",\n")
            )
            file.write(b",\n" * bool(index) + lines.cast(pl.Binary).item())
        file.write(b"\n]}\n")
