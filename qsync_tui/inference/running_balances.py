"""A column that is a running balance, with the amount that moves it and the column that tells the accounts apart.

    in    out   left
    200         1200
          50    1150      1150 less its amount, -50, is another row's balance

That holds in any order of rows, and for no other choice of columns or signs.
"""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from qsync_tui.grammars import headings
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.formulas import Formula, cents, signs_in
from qsync_tui.inference.money_search import Sum, sums_of

_FEWEST_ROWS = 5
_USUAL = 0.8
_MOST_ACCOUNTS = 200


class RunningBalance(NamedTuple):
    column: Column
    amount: Formula
    account: Column | None
    rows: int  # that follow from another's balance


def find_balance(columns: list[Column]) -> RunningBalance | None:
    balances = [each for each in columns if each.is_number and each.uniqueness > 0.5]
    found = [each for column in balances for each in _as_balance(column, columns)]
    best = max(found, key=lambda each: each.rows, default=None)
    if best is None or best.rows < max(_FEWEST_ROWS, _USUAL * best.column.text.count()):
        return None
    return best._replace(account=_account(best, columns))


def _as_balance(column: Column, columns: list[Column]) -> Iterator[RunningBalance]:
    """With each amount that could move it."""
    balances = cents(column.numbers)
    for amount in sums_of(columns):
        if column in amount.columns:
            continue
        for formula in _ways(amount, balances, columns):
            yield RunningBalance(column, formula, None, int(_follows(balances, formula).sum()))


def _follows(balances: pl.Series, amount: Formula) -> pl.Series:
    moved = cents(amount.numbers)
    return ((balances - moved).is_in(balances.drop_nulls().implode()) & (moved != 0)).fill_null(False)


def _ways(amount: Sum, balances: pl.Series, columns: list[Column]) -> list[Formula]:
    forward, backward = Formula(amount), Formula(amount.reversed)
    if amount.minus or (amount.numbers < 0).any():
        return [forward, backward]
    adds, takes = _follows(balances, forward), _follows(balances, backward)
    is_negative = takes.set(adds == takes, None)
    signs = signs_in(columns, pl.int_range(len(balances), eager=True), is_negative) if takes.any() else None
    return [forward, Formula(amount, signs=signs)]


def _account(balance: RunningBalance, columns: list[Column]) -> Column | None:
    """Each account adds one start to the chain. Any other column would cut it in many places."""
    after = cents(balance.column.numbers)
    rows = pl.DataFrame({"after": after, "before": after - cents(balance.amount.numbers)})

    def starts(account: pl.Series) -> int:
        named = rows.with_columns(account=account.fill_null("")).drop_nulls()
        return len(named.join(named, left_on=["account", "before"], right_on=["account", "after"], how="anti"))

    as_one = starts(pl.repeat("", len(rows), eager=True))
    fitting = []
    for column in columns:
        could_be = 1 < column.distinct <= _MOST_ACCOUNTS and not (column.is_time or column.is_money)
        is_named_so = headings.is_of_account(column.name)
        if could_be and (is_named_so or column.distinct <= as_one):
            extra = column.distinct if is_named_so else 0  # accounts that all open at 0 hide each other's starts
            fitting += [column] if starts(column.text) <= as_one + extra else []
    return max(fitting, key=lambda each: (each.distinct, headings.is_of_account(each.name)), default=None)
