"""The columns of a finding, and of the other lines that the bridge opens to."""

import polars as pl

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.messages import Sentence
from qsync_tui.reconcile.numbers import MONEY

MEMBER = pl.Struct(
    {"action": pl.String, "side": pl.String, "id": pl.String, "key": pl.String, "time": pl.Int64, "amount": pl.String}
    | {"values": pl.List(pl.String), "hash": pl.UInt64}
)
SCHEMA = pl.Schema(
    {"group": pl.UInt32, "part": pl.Int32, "kind": pl.String, "cause": pl.String, "key": pl.String, "side": pl.String}
    | {
        "time": pl.Int64,
        "amount": MONEY,
        "currency": pl.String,
        "said": pl.String,
        "value0": pl.String,
        "value1": pl.String,
    }
    | {"value2": pl.String, "near": pl.String, "near_value": pl.String, "candidates": pl.List(pl.String)}
    | {"source_hash": pl.UInt64, "target_hash": pl.UInt64, "facts": pl.String, "content": pl.UInt64}
)


def named(name: Kind | Cause | Sentence) -> pl.Expr:
    return pl.lit(name.code if isinstance(name, Sentence) else name.value)


def items(rows: pl.DataFrame, **columns: pl.Expr | str | None) -> pl.DataFrame:
    """A column that isn't given is taken from `rows`, or is null."""
    rows = rows.select(*(name for name in SCHEMA if name in rows and name not in columns), **columns)
    return rows.select(
        pl.col(name).cast(kind) if name in rows else pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items()
    )


def first_that_fits(
    *cases: tuple[pl.Expr | bool, dict[str, pl.Expr | Kind | Cause | Sentence | str | None]],
) -> dict[str, pl.Expr]:
    """Each column's value from the first case whose condition holds. A text names a column."""
    columns = {}
    for name in dict.fromkeys(name for _, values in cases for name in values):
        chosen: pl.Expr = pl.lit(None)
        for condition, values in reversed(cases):
            value = values.get(name)
            value = named(value) if isinstance(value, Kind | Cause | Sentence) else value
            chosen = pl.when(condition).then(value).otherwise(chosen)
        columns[name] = chosen
    return columns
