"""`qsync diff`, beside datacompy."""

from pathlib import Path

import polars as pl

from benchmarks.measuring import QSYNC, Measured, command, expect, medians, peer, report


def _write_files(folder: Path, rows: int) -> None:
    """Of every 1,000 rows the target lacks one, has one twice, and has another amount for one. It is shuffled."""
    n = pl.col("n")
    flows = pl.LazyFrame({"n": pl.int_range(rows, eager=True)}).with_columns(
        code="F" + n.cast(pl.String).str.zfill(12), amount=(n % 100_000).cast(pl.Decimal(18, 2)) / 100
    )
    flows.select(fundCode="code", amount="amount").sink_parquet(folder / "source.parquet")
    documents = pl.concat([flows.filter(n % 1000 != 0), flows.filter(n % 1000 == 1)]).with_row_index("place")
    documents.sort(pl.col("place").hash()).select(
        id="D" + pl.col("place").cast(pl.String),
        biReferenceId="code",
        amount=(pl.col("amount") + (n % 1000 == 2).cast(pl.Int8)).cast(pl.Decimal(18, 2)),
    ).sink_parquet(folder / "target.parquet")


def _qsync(folder: Path, rows: int) -> Measured:
    options = ["--key", "fundCode=biReferenceId", "--compare", "amount", "--json"]
    measured = command(folder, QSYNC, "diff", "source.parquet", "target.parquet", *options)
    found = {group["kind"]: group["findings"] for group in measured.output["groups"]}
    expect(found, dict.fromkeys(("missing", "duplicate", "mismatch"), rows // 1000))
    return measured


def run(scratch: Path, scale: float) -> None:
    rows = int(5_000_000 * scale)
    _write_files(scratch, rows)
    ours, theirs = medians(lambda: _qsync(scratch, rows), lambda: peer(scratch, "datacompy_diff"))
    expect(theirs.output, 3 * rows // 1000)
    ratio = f"{theirs.seconds / ours.seconds:.1f}× as fast"
    report(f"`diff`, {rows:,} rows a side", ours, f"datacompy {theirs}", ratio)
