"""A fee that is taken from the source's amount, however it was rounded.

At 0.6%, rows of 12.50 and 10.90 owe 0.075 and 0.0654:

    rounded                       fee
    each row, to the nearest      0.15, or 0.14 if the half went down
    their total                   0.14
    each row down, or each up     0.13, or 0.15

Only those are allowed. Half a cent for each of 10,000 rows would let 50.00 go unseen.
"""

from decimal import Decimal
from typing import NamedTuple

import polars as pl

from qsync_tui.reconcile.numbers import exactly


class Fee(NamedTuple):
    rate: Decimal
    places: int = 2

    @classmethod
    def on(cls, rows: pl.DataFrame, rate: Decimal | None) -> "Fee":
        """Amounts that are all written without a point are in the smallest unit already."""
        has_cents = not rate or rows["amount_text"].str.contains(r"[.,]").any()
        return cls(rate or Decimal(0), 2 if has_cents else 0)

    @property
    def unit(self) -> pl.Expr:
        return exactly(Decimal(10) ** -self.places)

    def owed_on(self, amount: pl.Expr) -> pl.Expr:
        return (amount * exactly(self.rate)).round(self.places, "half_away_from_zero")

    def of_each_row(self) -> list[pl.Expr]:
        """Aggregates, for `on_rows`."""
        if not self.rate:
            return []
        amount = pl.col("amount")
        size = amount.abs() * exactly(self.rate)
        rest = size % self.unit
        down = size - rest
        up = pl.when(rest == 0).then(down).otherwise(down + self.unit)
        return [
            self.owed_on(amount).sum().alias("nearest"),
            (rest * 2 == self.unit).sum().alias("halves"),
            pl.when(amount < 0).then(-down).otherwise(down).sum().alias("down"),
            pl.when(amount < 0).then(-up).otherwise(up).sum().alias("up"),
        ]

    def on_rows(self, taken: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """Whether `taken` is the fee on the source's rows, which come to `ours`; and the fee to expect."""
        is_nearest = (taken - pl.col("nearest")).abs() <= self.unit * pl.col("halves")
        others = (self.owed_on(pl.col("ours")), pl.col("down"), pl.col("up"))
        return pl.any_horizontal(is_nearest, *(taken == each for each in others)), pl.col("nearest")

    def on_whole(self, taken: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """Likewise for one source row that was booked in `count` parts, each less its own fee."""
        error = (taken - pl.col("ours") * exactly(self.rate)).abs()
        return error * 2 <= self.unit * pl.col("count"), self.owed_on(pl.col("ours"))
