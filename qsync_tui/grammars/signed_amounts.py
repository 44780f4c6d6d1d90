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
    """Its `text` is the cells that aren't blank, each with its sign."""
    numbers = []
    marks = []
    texts = []
    for column, sign in zip(columns, signs, strict=True):
        is_full = ~column.fill_null("").str.contains(_BLANK)
        read = read_numbers(column)
        numbers.append(pl.when(is_full).then(read.number if sign > 0 else -read.number).otherwise(pl.lit(0, MONEY)))
        marks.append(pl.lit(read.mark))
        texts.append(pl.when(is_full).then(column if sign > 0 else "−" + column))
    text = pl.concat_str(texts, separator=" + ", ignore_nulls=True).str.replace_all("+ −", "− ", literal=True)
    one_currency = pl.min_horizontal(marks).eq_missing(pl.max_horizontal(marks))
    number = pl.when(text != "", one_currency).then(sum(numbers[1:], numbers[0]))
    return Numbers(*pl.select(number=number, mark=pl.max_horizontal(marks), text=text))
