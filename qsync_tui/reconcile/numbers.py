"""Exact numbers in the judge's expressions."""

from decimal import Decimal

import polars as pl

from qsync_tui.grammars.amount_columns import MONEY as MONEY
from qsync_tui.grammars.amount_columns import PLACES


def exactly(number: Decimal | int) -> pl.Expr:
    return pl.lit(f"{number:f}" if isinstance(number, Decimal) else str(number)).cast(MONEY)


def as_money(number: pl.Expr) -> pl.Expr:
    """As `amounts.money` writes it."""
    text = number.cast(pl.String)
    return text.str.head(2 - PLACES) + text.str.tail(PLACES - 2).str.strip_chars_end("0")
