"""The amount: the money that is the same on both sides, or the same but for a unit or a sign.

    借方    贷方          total
    10.50              -10.50
            2.00         2.00

Here it is 贷方 less 借方. Money that differs on every row, in one ratio, is still the amount, so that the judge
reports it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import polars as pl

from qsync_tui.grammars import headings
from qsync_tui.inference.agreement import Pairing
from qsync_tui.inference.column_kinds import Column

_MOST_NUMBERS = 12  # columns of each side
_LEAST_EQUAL = 0.2  # of the pairs. Amounts have so many values that chance gives far less
HALF_A_CENT = 0.005


@dataclass(frozen=True, eq=False)
class Sum:
    """One side's amount: some columns added, and others taken away."""

    plus: tuple[Column, ...]
    minus: tuple[Column, ...] = ()

    @property
    def columns(self) -> tuple[Column, ...]:
        return *self.plus, *self.minus

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.columns]

    @property
    def is_money(self) -> bool:
        return all(each.is_money for each in self.columns)

    @cached_property
    def numbers(self) -> pl.Series:
        parts = [*(each.numbers for each in self.plus), *(-each.numbers for each in self.minus)]
        return sum((part.fill_null(0) for part in parts[1:]), parts[0].fill_null(0))

    @property
    def reversed(self) -> "Sum":
        return Sum(self.minus, self.plus)


class Amounts(NamedTuple):
    source: Sum
    target: Sum
    equal: int  # pairs in which they are, and aren't 0
    ratio: float  # of the target's size to the source's

    @property
    def columns(self) -> set[Column]:
        return {*self.source.columns, *self.target.columns}


def find_money(pairing: Pairing) -> list[Amounts]:
    """All the money that corresponds, with each column used once. The first is the amount."""
    found: list[Amounts] = []
    for ours, theirs in product(sums_of(pairing.sample.source), sums_of(pairing.sample.target)):
        if any(each.is_money for each in (*ours.columns, *theirs.columns)):
            found += filter(None, [_related(pairing, ours, theirs)])
    chosen: list[Amounts] = []
    for each in sorted(found, key=lambda amounts: _closeness(pairing, amounts), reverse=True):
        if not any(each.columns & other.columns for other in chosen):
            chosen.append(each)
    return sorted(chosen, key=_weight, reverse=True)


def sums_of(columns: list[Column]) -> list[Sum]:
    """Each number alone, and each two that are never both filled, as debit and credit are."""
    numbers = [each for each in columns if each.is_number and not headings.is_of_balance(each.name)]
    numbers = sorted(numbers, key=lambda each: not each.is_money)[:_MOST_NUMBERS]
    sums = [Sum((each,)) for each in numbers]
    money = [each for each in numbers if each.is_money]
    return sums + [_two_way(*two) for two in combinations(money, 2) if _take_turns(*two)]


def _take_turns(first: Column, second: Column) -> bool:
    one, other = (each.numbers.fill_null(0) != 0 for each in (first, second))
    fills_most_rows = 2 * int((one | other).sum()) > len(one)
    return one.any() and other.any() and not (one & other).any() and fills_most_rows


def _two_way(first: Column, second: Column) -> Sum:
    """Money going out may have its sign already. Otherwise the headings say which way is plus, until a partner does."""
    if any((each.numbers.fill_null(0) <= 0).all() for each in (first, second)):
        return Sum((first, second))
    return Sum((second,), (first,)) if headings.is_of_outflow(first.name) else Sum((first,), (second,))


def _related(pairing: Pairing, ours: Sum, theirs: Sum) -> Amounts | None:
    ours, theirs = _the_same_way_round(pairing, ours, theirs)
    source, target = pairing.ours(ours.numbers), pairing.theirs(theirs.numbers)
    equal = int((((source - target).abs() < HALF_A_CENT) & (source != 0)).sum())
    both_money = ours.is_money and theirs.is_money
    least = _LEAST_EQUAL if both_money and source.n_unique() > 3 else 0.5
    if equal and equal >= least * int(((source != 0) | (target != 0)).sum()):
        return Amounts(ours, theirs, equal, 1)
    if ratio := pairing.ratio(ours.numbers, theirs.numbers):
        return Amounts(ours, theirs, equal, ratio)
    return Amounts(ours, theirs, equal, 1) if both_money and ours.names == theirs.names else None


def _the_same_way_round(pairing: Pairing, ours: Sum, theirs: Sum) -> tuple[Sum, Sum]:
    """A bank's credit is a ledger's debit."""
    ways = [(ours, theirs)]
    if theirs.minus:
        ways.append((ours, theirs.reversed))
    elif ours.minus:
        ways.append((ours.reversed, theirs))
    return max(ways, key=lambda way: _same_signs(pairing, *way))


def _same_signs(pairing: Pairing, ours: Sum, theirs: Sum) -> int:
    return int((pairing.ours(ours.numbers) * pairing.theirs(theirs.numbers) > 0).sum())


def _closeness(pairing: Pairing, amounts: Amounts) -> tuple[bool, int, int, bool, int]:
    """A net and a gross are in one ratio too, but each has a closer partner."""
    source, target = pairing.ours(amounts.source.numbers), pairing.theirs(amounts.target.numbers)
    same_size = int((((source.abs() * amounts.ratio / target.abs()) - 1).abs() <= 0.005).sum())
    is_unit = round(amounts.ratio, 6) in (1, 100, 0.01, 1000, 0.001, 10_000, 0.0001)
    has_one_name = amounts.source.columns[0].name == amounts.target.columns[0].name
    return is_unit, same_size, amounts.equal, has_one_name, -len(amounts.columns)


def _weight(amounts: Amounts) -> tuple[bool, float]:
    """A total outweighs its tax and its unit price."""
    is_detail = any(headings.is_of_detail(each.name) for each in amounts.columns)
    return not is_detail, typical(amounts.source.numbers)


def typical(numbers: pl.Series) -> float:
    return float(numbers.abs().sum()) / max(len(numbers), 1)
