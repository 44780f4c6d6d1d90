"""How one side's amount must be read to equal the other's: in another unit, or with a sign that a column gives.

    amount  way       fen
    10.50   收        1050       the target's is divided by 100,
     2.00   付        -200       and the source's is negative where `way` is 付

Each is learnt from what most pairs do, so a row with the wrong sign is still a finding.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import polars as pl

from qsync_tui.grammars import headings
from qsync_tui.inference.agreement import Pairing
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.money_search import Sum

HABIT = 3  # rows. Fewer may as well be errors
_USUAL = 0.9
_MOST_DIRECTIONS = 12
_PLAIN_TEXT = re.compile(r"[\w +\-/()（）.]+")  # that can stand in a template as it is


class Signs(NamedTuple):
    column: Column
    negative: list[str]


@dataclass(frozen=True, eq=False)
class Formula:
    sum: Sum
    divisor: int = 1
    is_negated: bool = False
    signs: Signs | None = None

    @property
    def is_plain(self) -> bool:
        return self.divisor == 1 and not (self.is_negated or self.signs)

    @property
    def numbers(self) -> pl.Series:
        numbers = self.sum.numbers / self.divisor * (-1 if self.is_negated else 1)
        if not self.signs:
            return numbers
        return (-numbers).zip_with(self.signs.column.text.is_in(self.signs.negative).fill_null(False), numbers)


def is_plain_text(text: str) -> bool:
    return bool(_PLAIN_TEXT.fullmatch(text))


def divisors(ratio: float | None) -> tuple[int, int]:
    """For the source and the target, where one counts in a smaller unit."""
    power = round(math.log10(ratio)) if ratio else 0
    if not ratio or abs(ratio / 10**power - 1) > 0.001:
        return 1, 1
    return 10 ** max(-power, 0), 10 ** max(power, 0)


def converted(pairing: Pairing, ours: Formula, theirs: Formula) -> tuple[Formula, Formula]:
    by = divisors(pairing.ratio(ours.numbers, theirs.numbers))
    ours, theirs = replace(ours, divisor=by[0]), replace(theirs, divisor=by[1])
    source, target = pairing.ours(ours.numbers), pairing.theirs(theirs.numbers)
    same_size = ((source.abs() - target.abs()).abs() < 0.011) & (source != 0)
    is_opposite = (source * target < 0).set(~same_size, None)
    opposite = int(is_opposite.sum())
    if opposite < HABIT:
        return ours, theirs
    if opposite >= _USUAL * is_opposite.count() and _has_both_signs_or_none(ours, theirs):
        return ours, replace(theirs, is_negated=True)
    if (
        not ours.signs
        and _is_unsigned(ours)
        and (signs := signs_in(pairing.sample.source, pairing.rows["source"], is_opposite))
    ):
        return replace(ours, signs=signs), theirs
    if not theirs.signs and _is_unsigned(theirs):
        return ours, replace(theirs, signs=signs_in(pairing.sample.target, pairing.rows["target"], is_opposite))
    return ours, theirs


def _is_unsigned(formula: Formula) -> bool:
    """A few negative rows are corrections."""
    return int((formula.numbers < 0).sum()) <= 0.02 * len(formula.numbers)


def _has_both_signs_or_none(ours: Formula, theirs: Formula) -> bool:
    """Beside an unsigned side, a side that is mostly negative only has more payments than receipts."""
    is_one_way = [(each.numbers >= 0).all() or (each.numbers <= 0).all() for each in (ours, theirs)]
    return is_one_way[0] == is_one_way[1]


def signs_in(columns: list[Column], places: pl.Series, is_negative: pl.Series) -> Signs | None:
    """The column with the fewest values that says which of these rows are negative."""
    for column in sorted(filter(_could_give_signs, columns), key=lambda each: each.distinct):
        rows = pl.DataFrame({"value": column.text.gather(places), "negative": is_negative}).drop_nulls()
        values = rows.group_by("value").agg(pl.len(), pl.col("negative").sum()).sort("value")
        negative = values.filter(pl.col("negative") >= HABIT, pl.col("negative") >= 0.8 * pl.col("len"))
        is_told = int(negative["negative"].sum()) >= _USUAL * int(is_negative.sum()) and 0 < len(negative) < len(values)
        if is_told and all(map(is_plain_text, negative["value"])):
            return Signs(column, negative["value"].to_list())
    return None


def _could_give_signs(column: Column) -> bool:
    """A store whose rows were all booked the wrong way round is an error, and no direction."""
    is_a_place = column.is_party or headings.is_of_place(column.name) or column.is_currency
    return 1 < column.distinct <= _MOST_DIRECTIONS and not (column.is_money or column.is_time or is_a_place)


def cents(numbers: pl.Series) -> pl.Series:
    return (numbers * 100).round().cast(pl.Int64, strict=False)
