"""`qsync diff`: two files, with no config and no engine."""

import tempfile
import time
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path
from typing import Any

import polars as pl

from qsync_tui.connectors.files import read_table
from qsync_tui.errors import UsageError
from qsync_tui.reconcile.compare import compare, summarize
from qsync_tui.reconcile.horizon import Horizon
from qsync_tui.reconcile.listing import presented
from qsync_tui.reconcile.sides import Pair, Side
from qsync_tui.reconcile.totals import daily_totals
from qsync_tui.reconcile.values import DECIMAL_COMMA, Rule
from qsync_tui.store.database import Database
from qsync_tui.times import iso

_DECIMAL_POINT = r"^[^,]*\.([0-9]{1,2}|[0-9]{4,})$|,[0-9]{3}\."
_EITHER = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def diff_files(
    paths: tuple[Path, Path],
    keys: Sequence[tuple[str, str]],
    fields: Sequence[tuple[str, str]],
    sheets: tuple[str | None, str | None] = (None, None),
    totals: bool = False,
) -> dict[str, Any]:
    sides = [
        Side(name, [key[index] for key in keys], [field[index] for field in fields])
        for index, name in enumerate(("source", "target"))
    ]
    pair = Pair(sides[0], sides[1], [Rule(*field, "auto") for field in fields])
    notes = []
    with tempfile.TemporaryDirectory(prefix="qsync-") as folder, Database.scratch(Path(folder)).read() as cursor:
        for side, path, sheet in zip(sides, paths, sheets, strict=True):
            frame, left_out = read_table(path, side.paths, sheet)
            notes += left_out
            frame = frame.with_columns(_with_points(frame[name], path) for name in set(side.values) - set(side.key))
            frame.columns = [f"cell{index}" for index in range(frame.width)]
            cursor.register(f"{side.name}_frame", frame.with_row_index("position", 1))
        result = compare(cursor, pair, Horizon(), {})
        result.findings = result.findings.with_columns(acceptance=pl.lit(None, pl.Int64))
        summary = summarize(cursor, result, [])
        if totals:
            summary["totals"] = daily_totals(cursor, pair, UTC)
    for side, path in zip(sides, paths, strict=True):
        summary[side.name] |= {"name": path.name, "coverage": []}
    findings = [presented(finding, UTC) for finding in result.findings.iter_rows(named=True)]
    heading = {"name": f"{paths[0].name} → {paths[1].name}", "as_of": iso(int(time.time()) * 1000, UTC)}
    return heading | summary | {"notes": notes, "acceptances": [], "findings": findings}


def _with_points(column: pl.Series, path: Path) -> pl.Series:
    """In a column that writes 12,50, the values 1.200 and 1,200 mean the opposite of what they do elsewhere."""
    if not column.str.contains(",", literal=True).any() or not column.str.contains(f"^{DECIMAL_COMMA}$").any():
        return column
    either = column.str.contains(_EITHER)
    if either.any() and column.str.contains(_DECIMAL_POINT).any():
        value = column.filter(either)[0]
        raise UsageError(f"{path}: {column.name} has both decimal commas and points, so {value} is ambiguous. Use one.")
    return column.str.replace(".", "", literal=True).str.replace(",", ".", literal=True).zip_with(either, column)
