"""The money that an outline leaves out, where it could differ with no finding.

    no  amount  tax       ref  total  vat
    A   113.00  13.00     A     0.00  13.00

Only the taxes agree, so they are what is compared. `amount` and `total` are left out on both sides, and that must
not be a pass. Money that only one side keeps, such as a fee, can't differ, and raises no doubt.
"""

from typing import NamedTuple

from qsync_tui.grammars import headings
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.money_search import Amounts, typical
from qsync_tui.inference.outline import Outline


class Stray(NamedTuple):
    source: list[Column]
    target: list[Column]

    @property
    def columns(self) -> list[Column]:
        return [*self.source, *self.target]


def stray_money(outline: Outline) -> Stray:
    sample = outline.pairing.sample
    left = Stray(outline.left_out(sample.source), outline.left_out(sample.target))
    figures = Stray(list(filter(_could_be_money, left.source)), list(filter(_could_be_money, left.target)))
    has_money = any(each.is_money for each in figures.columns)
    is_on_both_sides = bool(figures.source and figures.target)
    if outline.amount is None:
        return figures if has_money or is_on_both_sides else Stray([], [])
    if has_money and is_on_both_sides:
        return figures
    if found := _with_a_blank_partner(figures, left, outline.amount):
        return found
    return Stray([], []) if outline.currency else _currencies(left)


def _could_be_money(column: Column) -> bool:
    if headings.is_of_balance(column.name) or headings.is_of_quantity(column.name):
        return False
    if headings.is_of_money(column.name) and not column.is_time:
        return column.is_number or not column.distinct or column.share_like(r".*[0-9].*") > 0.5
    return column.is_money or (column.is_number and column.distinct > min(20, len(column.text) // 2))


def _with_a_blank_partner(figures: Stray, left: Stray, amount: Amounts) -> Stray | None:
    """Only a tax or a fee may have agreed, while the larger amount's own partner is empty."""
    if _outweighs(figures.source, amount) and (blank := _blank(left.target)):
        return Stray(figures.source, blank)
    if _outweighs(figures.target, amount) and (blank := _blank(left.source)):
        return Stray(blank, figures.target)
    return None


def _outweighs(columns: list[Column], amount: Amounts) -> bool:
    return any(each.is_money and typical(each.numbers) > typical(amount.source.numbers) for each in columns)


def _blank(columns: list[Column]) -> list[Column]:
    return [each for each in columns if not each.distinct]


def _currencies(left: Stray) -> Stray:
    """Where each side has its own words for them, and they aren't all one currency."""
    found = Stray(
        [each for each in left.source if each.is_currency], [each for each in left.target if each.is_currency]
    )
    varies = len({code for each in found.columns for code in each.currencies}) > 1
    return found if found.source and found.target and varies else Stray([], [])
