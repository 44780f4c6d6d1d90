"""A retailer's two months, from order to ledger: two payment channels with their fees, daily vouchers, and a bank."""

import json
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.measuring import QSYNC, Measured, command, expect, report, stop_engine

_N, _FEN, _AT = pl.col("n"), pl.col("fen"), pl.col("at")
_UNPAID = 2  # orders of each channel
_SECONDS = 61 * 86_400


def _yuan(fen: pl.Expr) -> pl.Expr:
    return (fen.cast(pl.Decimal(18, 2)) / 100).cast(pl.Decimal(18, 2))


def _write(rows: pl.DataFrame, path: Path) -> None:
    """In order of time, with a serial number and each account's running balance."""
    rows = rows.sort("at", maintain_order=True).with_row_index("serial")
    rows = rows.with_columns(amount=_yuan(_FEN), balance=_yuan(_FEN.cum_sum().over("account")))
    rows.drop("fen").write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S")


def _bill(orders: pl.DataFrame, channel: str) -> pl.DataFrame:
    """Each payment has a line for its fee, and one in 25 is partly refunded."""
    paid = orders.filter(channel=channel).slice(_UNPAID)
    payments = paid.select("no", "at", "fen", kind=pl.lit("payment"))
    refunds = paid.filter(pl.col("refunded") > 0).select("no", "at", fen=-pl.col("refunded"), kind=pl.lit("refund"))
    lines = pl.concat([payments, refunds])
    fees = lines.with_columns(fen=-_FEN * 6 // 1000, kind=pl.lit("fee"))
    return pl.concat([lines, fees]).with_columns(account=pl.lit(channel))


def _write_files(folder: Path, count: int) -> None:
    orders = pl.DataFrame({"n": pl.int_range(count, eager=True)}).with_columns(
        no="SO" + _N.cast(pl.String).str.zfill(12),
        at=pl.datetime(2026, 3, 1) + pl.duration(seconds=_N * _SECONDS // count),
        channel=pl.when(_N % 2 == 0).then(pl.lit("card")).otherwise(pl.lit("wallet")),
        fen=(_N.hash() % 60).cast(pl.Int64) * 1000 + 900,
    )
    orders = orders.with_columns(refunded=pl.when(_N % 25 == 7).then(_FEN // 4).otherwise(0))
    orders.select("no", "at", "channel", amount=_yuan(_FEN - pl.col("refunded"))).write_csv(folder / "orders.csv")
    card, wallet = _bill(orders, "card"), _bill(orders, "wallet")
    by_day = wallet.group_by(_AT.dt.truncate("1d"), "kind", "account").agg(_FEN.sum())
    bank = by_day.group_by("at").agg(_FEN.sum()).with_columns(kind=pl.lit("deposit"), account=pl.lit("bank"))
    ledger = pl.concat([card.filter(pl.col("kind") != "fee"), by_day, bank], how="diagonal")
    for name, rows in {"card": card, "wallet": wallet, "bank": bank, "ledger": ledger}.items():
        _write(rows, folder / f"{name}.csv")


def _configure(folder: Path) -> list[str]:
    account = {"key": "serial", "time": "at", "amount": "amount", "balance": "balance", "account": "account"}
    strategies = {name: {"file": f"{name}.csv", **account} for name in ("card", "wallet", "bank", "ledger")}
    strategies["orders"] = {"file": "orders.csv", "key": "no", "time": "at", "amount": "amount"}
    pairs: dict[str, Any] = {
        f"{channel}_paid": {
            "source": {"strategy": "orders", "key": "no", "where": {"channel": channel}},
            "target": {"strategy": channel, "key": "no", "where": {"kind": ["payment", "refund"]}},
            "many": "target",
        }
        for channel in ("card", "wallet")
    }
    rules = {"wallet": {"sum": "source", "same": ["kind"], "within": "0d"}, "bank": {"within": "3d"}}
    for name, rule in rules.items():
        sides = {"source": {"strategy": name}, "target": {"strategy": "ledger", "where": {"account": name}}}
        pairs[f"{name}_booked"] = {**sides, "match": [rule]}
    config = {"timezone": "Asia/Shanghai", "strategies": strategies, "reconciliations": pairs}
    (folder / "qsync.yaml").write_text(json.dumps(config))
    return list(pairs)


def _close(folder: Path, monthly: int) -> None:
    _write_files(folder, 2 * monthly)
    names = _configure(folder)
    try:
        command(folder, QSYNC, "pull", "--json")
        runs = [command(folder, QSYNC, "reconcile", name, "--json") for name in names]
        trail = command(folder, QSYNC, "explain", f"SO{monthly | 1:012}", "--json")
    finally:
        stop_engine(folder)
    expect([run.output["open"] for run in runs], [_UNPAID, _UNPAID, 0, 0])
    expect([step["status"] for step in trail.output["stories"][0]["trail"]], ["matched", "matched"])
    report(f"The close: four reconciliations, {monthly:,} orders a month", Measured(sum(run.seconds for run in runs)))
    report("An order's trail, in that close", Measured(trail.seconds))


def run(scratch: Path, scale: float) -> None:
    for monthly in (50_000, 500_000):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            _close(Path(folder), int(monthly * scale))
