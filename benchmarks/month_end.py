"""A retailer's month: refunds, two currencies, and a target that keeps fen, splits, merges and loses keys."""

import json
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.measuring import expect, report, with_engine

_N, _FEN = pl.col("n"), pl.col("fen")
_SHAPE = _N % 1000


def _write_files(folder: Path, rows: int, keyless_alike: bool = False) -> None:
    """Of 1,000 flows, 50 are split, 40 merged in twos and 20 keyless. One is missing, one doubled, one wrong."""
    two = (_N // 2).hash()  # flows that are merged share these
    flows = pl.DataFrame({"n": pl.int_range(rows, eager=True)}).with_columns(
        no="SK" + _N.cast(pl.String).str.zfill(9),
        fen=(10_000 + _N * 0 if keyless_alike else 1000 + 3 * _N) * pl.when(two % 10 == 0).then(-1).otherwise(1),
        ccy=pl.when(two % 19 == 0).then(pl.lit("USD")).otherwise(pl.lit("CNY")),
        store="S" + (two % 41).cast(pl.String),
        at=(pl.datetime(2026, 3, 1) + pl.duration(minutes=two % 43_201)).dt.to_string("%Y-%m-%d %H:%M:%S"),
    )
    yuan = pl.format("{}.{}", _FEN.abs() // 100, (_FEN.abs() % 100).cast(pl.String).str.zfill(2))
    way = pl.when(_FEN < 0).then(pl.lit("付")).otherwise(pl.lit("收"))
    flows.select("no", "ccy", "store", "at", amount=yuan, way=way).write_parquet(folder / "flows.parquet")
    split, merged = (flows.filter(_SHAPE.is_between(*edges, "left")) for edges in ((100, 150), (200, 240)))
    shapes = [
        flows.filter(_SHAPE.is_between(1, 99) | (_SHAPE >= 260)).with_columns(_FEN + 137 * (_SHAPE == 2)),
        flows.filter((_SHAPE == 1) | _SHAPE.is_between(150, 199)),
        split.with_columns(_FEN // 3),
        split.with_columns(_FEN - _FEN // 3),
        merged.group_by(_N // 2).agg(pl.col("no").str.join(","), _FEN.sum(), pl.col("ccy", "store", "at").first()),
        flows.filter(_SHAPE.is_between(240, 259)).with_columns(no=pl.lit(None, pl.String)),
    ]
    documents = flows.with_columns(no=pl.lit(None, pl.String)) if keyless_alike else pl.concat(shapes)
    documents.drop("n").with_row_index("id").sort(pl.col("id").hash()).write_parquet(folder / "docs.parquet")


def _configure(folder: Path, sign: int = -1) -> None:
    signed = f"{{{{ amount|decimal * ({sign} if way == '付' else 1) }}}}"
    flows = {"file": "flows.parquet", "key": "no", "time": "at", "fields": {"signed": signed}}
    docs = {"file": "docs.parquet", "key": "id", "time": "at", "fields": {"yuan": "{{ fen|decimal / 100 }}"}}
    fund: dict[str, Any] = {"many": "target", "match": [{"same": ["store"], "within": "2d"}], "totals_by": ["store"]}
    fund["source"] = {"strategy": "flows", "key": "no", "amount": "signed", "currency": "ccy"}
    fund["target"] = {"strategy": "docs", "key": "no", "amount": "yuan", "currency": "ccy", "key_separator": ","}
    config = {
        "timezone": "Asia/Shanghai",
        "strategies": {"flows": flows, "docs": docs},
        "reconciliations": {"fund": fund},
    }
    (folder / "qsync.yaml").write_text(json.dumps(config))


def _month(folder: Path, rows: int) -> None:
    _write_files(folder, rows)
    _configure(folder)
    report(f"Month end: pull both files, {rows:,} rows a side, with a template each", with_engine(folder, "pull"))
    measured = with_engine(folder, "reconcile", "fund")
    found = {group["kind"]: group["findings"] for group in measured.output["groups"]}
    expect(found, dict.fromkeys(("missing", "duplicate", "mismatch"), rows // 1000))
    expect({bridge["unexplained"] for bridge in measured.output["bridge"]}, {"0.00"})
    report(f"Month end: reconcile {rows:,} rows a side", measured)


def run(scratch: Path, scale: float) -> None:
    rows = int(1_000_000 * scale)
    _month(scratch, rows)
    _configure(scratch, sign=-2)
    restaged = with_engine(scratch, "sql", "select count(signed) as rows from staged.flows")
    expect(restaged.output, [{"rows": rows}])
    report(f"Restage {rows:,} rows after a template is edited", restaged)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        _write_files(Path(folder), rows // 10, keyless_alike=True)
        _configure(Path(folder))
        with_engine(Path(folder), "pull")
        report(f"Match {rows // 10:,} keyless rows of one amount", with_engine(Path(folder), "reconcile", "fund"))
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        _month(Path(folder), 10 * rows)
