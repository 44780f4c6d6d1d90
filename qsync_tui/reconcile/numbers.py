"""Exact numbers in the judge's expressions."""

from decimal import Decimal

import polars as pl

from qsync_tui.grammars.amount_columns import MONEY as MONEY
from qsync_tui.grammars.amount_columns import PLACES

_AFTER_CENTS = "0" * (PLACES - 2)


def exactly(number: Decimal | int) -> pl.Expr:
    return pl.lit(f"{number:f}" if isinstance(number, Decimal) else str(number)).cast(MONEY)


def as_money(number: pl.Expr) -> pl.Expr:
    """As `amounts.money` writes it."""
    text = number.cast(pl.String)
    in_cents = text.str.ends_with(_AFTER_CENTS)
    return pl.when(in_cents).then(text.str.strip_suffix(_AFTER_CENTS)).otherwise(text.str.strip_chars_end("0"))


def size_of(number: pl.Expr) -> pl.Expr:
    """Near enough to sort by. Going through the decimal's digits is twenty times faster than casting it."""
    return number.abs().to_physical().cast(pl.Float64) / 10.0**PLACES
