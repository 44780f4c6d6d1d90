"""Exports, from nothing: two CSV files reconciled beside DuckDB by hand, and files of awkward shapes pulled."""

import json
import tempfile
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.measuring import Measured, as_fast, bare, expect, medians, peer, report, with_engine

_N = pl.col("n")


def _numbers(rows: int) -> pl.DataFrame:
    return pl.DataFrame({"n": pl.int_range(rows, eager=True)})


def _amount(fen: pl.Expr) -> pl.Expr:
    return pl.format("{}.{}", fen // 100, (fen % 100).cast(pl.String).str.zfill(2))


def _write_sides(folder: Path, rows: int) -> None:
    """Of every 1,000 rows, one is missing from the target and one has another amount. The target is shuffled."""
    code, fen = "F" + _N.cast(pl.String).str.zfill(12), _N % 100_000
    _numbers(rows).select(code=code, amount=_amount(fen)).write_csv(folder / "source.csv")
    target = _numbers(rows).filter(_N % 1000 != 0).sort(_N.hash())
    booked = _amount(fen + 100 * (_N % 1000 == 2))
    target.select(id=pl.format("D{}", _N), reference=code, amount=booked).write_csv(folder / "target.csv")


def _from_nothing(scratch: Path, config: dict[str, Any], *arguments: str) -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "qsync.yaml").write_text(json.dumps({"timezone": "Asia/Shanghai", **config}))
        return with_engine(Path(folder), *arguments)


def _qsync(scratch: Path, rows: int) -> Measured:
    strategies = {"flows": {"file": "../source.csv", "key": "code"}, "docs": {"file": "../target.csv", "key": "id"}}
    source = {"strategy": "flows", "key": "code", "amount": "amount"}
    target = {"strategy": "docs", "key": "reference", "amount": "amount"}
    config = {"strategies": strategies, "reconciliations": {"fund": {"source": source, "target": target}}}
    measured = _from_nothing(scratch, config, "reconcile", "fund", "--pull")
    expect(measured.output["open"], 2 * rows // 1000)
    return measured


def _by_hand(scratch: Path, rows: int) -> Measured:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        measured = peer(Path(folder), "duckdb_by_hand")
    expect(measured.output, 2 * rows // 1000)
    return measured


def _beside_duckdb(scratch: Path, rows: int) -> None:
    _write_sides(scratch, rows)
    least = partial(bare, scratch, 2 * rows // 1000, "files")
    ours, theirs, floor = medians(partial(_qsync, scratch, rows), partial(_by_hand, scratch, rows), least)
    work = f"Two CSV files of {rows:,} rows, `reconcile --pull` from nothing"
    report(work, ours, f"DuckDB by hand {theirs}; bare {floor}", as_fast(ours, theirs))


def _pull(scratch: Path, what: str, file: str, rows: int) -> None:
    strategy = {"file": f"../{file}", "key": "单号", "time": "时间", "amount": "金额"}
    measured = _from_nothing(scratch, {"strategies": {"flows": strategy}}, "pull")
    expect(measured.output["strategies"][0]["new"], rows)
    report(f"Pull {rows:,} rows of {what}", measured)


def _orders(rows: int) -> pl.DataFrame:
    at = pl.datetime(2026, 3, 1) + pl.duration(seconds=_N * 2_592_000 // rows)
    key = "华东大区宁波样例商贸有限公司门店收款单" + _N.cast(pl.String).str.zfill(9)
    return _numbers(rows).select("n", 单号=key, 时间=at.dt.to_string("%Y-%m-%d %H:%M:%S"), 金额=_amount(_N % 100_000))


def _write_statements(scratch: Path, rows: int) -> None:
    memos = (pl.format("摘要{}", _N % (7 + column**2)).alias(f"备注{column}") for column in range(22))
    for day, lines in enumerate(_orders(rows).with_columns(memos).iter_slices(ceil(rows / 365))):
        total = lines["金额"].cast(pl.Decimal(18, 2)).sum()
        (scratch / f"bank{day:03}.csv").write_text(f"账户明细\n{lines.write_csv()}合计,,,{total}\n", "gbk")


def _awkward_shapes(scratch: Path, rows: int) -> None:
    (scratch / "gbk.csv").write_bytes(_orders(rows).write_csv().encode("gbk"))
    _pull(scratch, "GBK, with Chinese keys", "gbk.csv", rows)
    others = (pl.format("v{}", (_N + column) % (7 + column**2)).alias(f"备注{column}") for column in range(101))
    _orders(rows // 5).with_columns(others).write_csv(scratch / "wide.csv")
    _pull(scratch, "105 columns", "wide.csv", rows // 5)
    for day, orders in enumerate(_orders(rows).iter_slices(ceil(rows / 365))):
        orders.write_csv(scratch / f"day{day:03}.csv")
    _pull(scratch, "365 daily files", "day*.csv", rows)
    _write_statements(scratch, rows // 10)
    _pull(scratch, "365 daily GBK statements of 26 columns, each with a title and a total", "bank*.csv", rows // 10)
    _orders(rows // 10).write_excel(scratch / "book.xlsx")
    _pull(scratch, "a workbook", "book.xlsx", rows // 10)


def run(scratch: Path, scale: float) -> None:
    _beside_duckdb(scratch, int(2_000_000 * scale))
    _awkward_shapes(scratch, int(1_000_000 * scale))
