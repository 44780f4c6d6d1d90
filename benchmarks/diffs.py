"""`qsync diff`, beside diffly. Each writes the rows that differ to CSV."""

import time
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.measuring import QSYNC, Measured, as_fast, command, expect, medians, peer, report
from qsync_tui.inference.outline import outline_of
from qsync_tui.reconcile.diff import Diff
from qsync_tui.reconcile.diff_guesses import sample_of

_N = pl.col("n")


def _write_files(folder: Path, rows: int, differs: pl.Expr, number: pl.Expr = _N) -> None:
    """The target lacks one row in 1,000, and is shuffled."""
    flows = pl.DataFrame({"n": pl.int_range(rows, eager=True)}).with_columns(
        code="F" + number.cast(pl.String).str.zfill(12), amount=(_N % 100_000).cast(pl.Decimal(18, 2)) / 100
    )
    documents = flows.filter(_N % 1000 != 0).sort(_N.hash())
    sides = {
        "source": flows.select(fundCode="code", amount=pl.col("amount").cast(pl.Decimal(18, 2))),
        "target": documents.select(
            id="D" + _N.cast(pl.String),
            biReferenceId="code",
            amount=(pl.col("amount") + differs.cast(pl.Int8)).cast(pl.Decimal(18, 2)),
        ),
    }
    sides["reversed"] = sides["target"].sort("biReferenceId", descending=True)
    for name, side in sides.items():
        side.write_parquet(folder / f"{name}.parquet", compression="snappy")
        side.write_csv(folder / f"{name}.csv")


def _qsync(folder: Path, suffix: str) -> Measured:
    (exported := folder / "ours.csv").unlink(missing_ok=True)
    options = ["--key", "fundCode=biReferenceId", "--compare", "amount", "--export", exported]
    measured = command(folder, QSYNC, "diff", f"source.{suffix}", f"target.{suffix}", *options)
    measured.output = pl.scan_csv(exported, infer_schema=False).select(pl.len()).collect().item()
    return measured


def _beside_diffly(folder: Path, work: str, suffix: str, differing: int) -> None:
    ours, theirs = medians(partial(_qsync, folder, suffix), partial(peer, folder, "diffly_diff", suffix))
    expect((ours.output, theirs.output), (differing, differing))
    report(work, ours, f"diffly {theirs}", as_fast(ours, theirs))


def _inference(folder: Path, suffix: str, target: str = "target") -> Measured:
    """Timed by itself, since two whole runs of `diff` differ by as much."""
    began = time.perf_counter()
    outline = outline_of(sample_of(Diff((folder / f"source.{suffix}", folder / f"{target}.{suffix}"), [])))
    expect(outline and outline.key and outline.key.links[0].names, ("fundCode", "biReferenceId"))
    return Measured(time.perf_counter() - began)


def _after_mishaps(folder: Path, rows: int) -> None:
    """Each of these makes a finding of nearly every row."""
    _write_files(folder, rows, _N < 0, _N + 42 * 10**17)
    source, target = (pl.read_parquet(folder / f"{name}.parquet") for name in ("source", "target"))
    code, in_lower_case = pl.col("biReferenceId"), pl.col("biReferenceId").str.to_lowercase()
    mishaps = {
        "the target was loaded twice": (source, pl.concat([target, target]), rows),
        "the target's keys are in lower case": (source, target.with_columns(in_lower_case), rows),
        "Excel has rounded the target's keys to one": (
            source.with_columns(pl.col("fundCode").str.slice(1)),
            target.with_columns(code.str.replace(".+", "4.2E+18")),
            rows + 2,
        ),
    }
    for mishap, (ours, theirs, findings) in mishaps.items():
        ours.write_parquet(folder / "source.parquet")
        theirs.write_parquet(folder / "target.parquet")
        measured = _qsync(folder, "parquet")
        expect(measured.output, findings)
        report(f"`diff`, {rows:,} rows where {mishap}", measured)


def run(scratch: Path, scale: float) -> None:
    rows = int(5_000_000 * scale)
    _write_files(scratch, rows, _N % 1000 == 2)
    for suffix, name in (("parquet", "Parquet"), ("csv", "CSV")):
        _beside_diffly(scratch, f"`diff`, {rows:,} rows a side, {name}", suffix, rows // 500)
        opposite = f"in opposite orders {_inference(scratch, suffix, 'reversed')}"
        report(f"Finding its key and columns, {name}", _inference(scratch, suffix), opposite)
    _write_files(scratch, rows := rows // 5, _N >= 0)
    _beside_diffly(scratch, f"`diff`, {rows:,} rows that all differ", "parquet", rows)
    _after_mishaps(scratch, rows)
    _write_files(scratch, rows := rows // 10, _N < 0, _N * 0)
    expect((ours := _qsync(scratch, "csv")).output, 2)
    report(f"`diff`, one key on {rows:,} rows a side", ours)
