"""An amount that is written in several columns, such as a bank's money in and money out.

plus     minus    amount
200.00            200.00
-        50.00    -50.00    an empty cell or a dash beside a full one is 0
                            no number
200.00   n/a                no number
"""

from collections.abc import Sequence

import polars as pl

from qsync_tui.grammars.amount_columns import MONEY, Numbers, read_numbers

_BLANK = r"^[\s\-–—－]*$"


def read_signed(columns: Sequence[pl.Series], signs: Sequence[int]) -> Numbers:
    """Its `text` is only for the rows that have no number: their cells that aren't blank, each with its sign."""
    are_full = [~column.fill_null("").str.contains(_BLANK) for column in columns]
    total = pl.lit(0, MONEY)
    marks = []
    for column, sign, is_full in zip(columns, signs, are_full, strict=True):
        read = read_numbers(column)
        total += pl.when(is_full).then(read.number if sign > 0 else -read.number).otherwise(pl.lit(0, MONEY))
        marks.append(pl.lit(read.mark))
    one_currency = pl.min_horizontal(marks).eq_missing(pl.max_horizontal(marks))
    number, mark = pl.select(
        number=pl.when(pl.any_horizontal(are_full), one_currency).then(total), mark=pl.max_horizontal(marks)
    )

    unread = number.is_null().arg_true()
    text = pl.repeat(None, len(number), dtype=pl.String, eager=True)
    return Numbers(number, mark, text.scatter(unread, _as_written([each.gather(unread) for each in columns], signs)))


def _as_written(columns: Sequence[pl.Series], signs: Sequence[int]) -> pl.Series:
    texts = (
        pl.when(~column.str.contains(_BLANK)).then(column if sign > 0 else "−" + column)
        for column, sign in zip(columns, signs, strict=True)
    )
    text = pl.concat_str(texts, separator=" + ", ignore_nulls=True).str.replace_all("+ −", "− ", literal=True)
    return pl.select(text).to_series()
