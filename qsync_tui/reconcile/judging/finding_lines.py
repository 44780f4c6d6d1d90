"""The columns of a finding, and of the other lines that the bridge opens to."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import polars as pl

from qsync_tui.api.kinds import Cause, Kind, Likeness
from qsync_tui.reconcile.numbers import MONEY
from qsync_tui.wording.messages import Sentence

_TEXTS = pl.List(pl.String)
MEMBER = pl.Struct(
    {
        **dict.fromkeys(("action", "side", "id", "key"), pl.String),
        "time": pl.Int64,
        "amount": pl.String,
        "values": _TEXTS,
        "hash": pl.UInt64,
    }
)
SCHEMA: dict[str, Any] = {
    "group": pl.get_index_type(),
    "part": pl.Int32,
    **dict.fromkeys(("kind", "cause", "key", "side"), pl.String),
    "time": pl.Int64,
    "amount": MONEY,
    **dict.fromkeys(("currency", "said", "value0", "value1", "value2", "near", "near_value"), pl.String),
    "gap_start": pl.Int64,
    "candidates": _TEXTS,
    "source_hash": pl.UInt64,
    "target_hash": pl.UInt64,
    "facts": pl.String,
    "content": pl.UInt64,
}
_NO_LINES = pl.DataFrame(schema=SCHEMA)
P = ParamSpec("P")
NO_PART = pl.lit(-1)  # for a line that carries none of its rows' money to the bridge
# An aggregate: what a group is called.
GROUP_KEY = pl.coalesce(pl.col("key").filter(pl.col("is_source")).min(), pl.col("key").min(), pl.col("id").min())
Case = dict[
    str, pl.Expr | Kind | Cause | Likeness | Sentence | str | None
]  # a value for each column; a text names a column


def named(name: Kind | Cause | Likeness | Sentence) -> pl.Expr:
    return pl.lit(name.code if isinstance(name, Sentence) else name.value)


def items(rows: pl.DataFrame, **columns: pl.Expr | str | None) -> pl.DataFrame:
    """A column that isn't given is taken from `rows`, or is null."""
    rows = rows.select(*(name for name in SCHEMA if name in rows and name not in columns), **columns)
    return rows.select(
        pl.col(name).cast(kind) if name in rows else pl.lit(None, kind).alias(name) for name, kind in SCHEMA.items()
    )


def unless_empty(
    make: Callable[Concatenate[pl.DataFrame, P], pl.DataFrame],
) -> Callable[Concatenate[pl.DataFrame, P], pl.DataFrame]:
    """Most runs lack most kinds of line, and building their expressions would be most of a small run's time."""

    @wraps(make)
    def lines(rows: pl.DataFrame, /, *others: P.args, **named: P.kwargs) -> pl.DataFrame:
        return _NO_LINES if rows.is_empty() else make(rows, *others, **named)

    return lines


def with_offer(rows: pl.DataFrame) -> pl.DataFrame:
    """What `pairing/offers.py` has found is said beside the finding. Rows that add up are its candidates."""
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in ("near", "near_value") if name not in rows)
    return rows.with_columns(
        near=pl.coalesce("offer", "near"),
        near_value=pl.coalesce(pl.col("offered").list.join(", "), "near_value"),
        candidates=pl.when(pl.col("offer") == Likeness.ADD_UP.value).then("offered").otherwise("candidates"),
    )


def first_that_fits(*cases: tuple[pl.Expr | bool, Case]) -> dict[str, pl.Expr]:
    """Each column's value from the first case whose condition holds."""
    columns = {}
    for name in dict.fromkeys(name for _, values in cases for name in values):
        chosen: pl.Expr = pl.lit(None)
        for condition, values in reversed(cases):
            value = values.get(name)
            value = named(value) if isinstance(value, Kind | Cause | Likeness | Sentence) else value
            chosen = pl.when(condition).then(value).otherwise(chosen)
        columns[name] = chosen
    return columns
