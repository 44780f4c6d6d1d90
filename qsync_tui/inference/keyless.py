"""Two sides with no key in common, as a bank statement and a ledger are. Their amounts have to pair them."""

from dataclasses import replace
from itertools import product

import polars as pl

from qsync_tui.inference.agreement import Pairing
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.daily_totals import Dated, lags_of_equal, usual_fee
from qsync_tui.inference.formulas import HABIT, Formula, cents
from qsync_tui.inference.money_search import sums_of
from qsync_tui.inference.samples import Sample

_MOST_GROUPS = 200
_MOST_AMOUNTS = 4


def possible_amounts(columns: list[Column]) -> list[Formula]:
    sums = sorted(sums_of(columns), key=lambda each: -len(each.columns))
    return [Formula(each) for each in sums if any(column.is_money for column in each.columns)][:_MOST_AMOUNTS]


def likeliest_amounts(
    source: Dated, target: Dated, ours: list[Formula], theirs: list[Formula]
) -> tuple[Formula, Formula] | None:
    """Those that explain the most rows, as they are or with one side in cents."""
    ways = list(product(ours, theirs))
    ways += [(one, replace(other, divisor=100)) for one, other in product(ours, theirs) if _may_be_cents(other)]
    ways += [(replace(one, divisor=100), other) for one, other in product(ours, theirs) if _may_be_cents(one)]
    scores = [
        explained(replace(source, amounts=one.numbers), replace(target, amounts=other.numbers), by_size=True)
        for one, other in ways
    ]
    return ways[scores.index(max(scores))] if max(scores, default=0) >= HABIT else None


def _may_be_cents(formula: Formula) -> bool:
    return all(column.is_whole for column in formula.sum.columns)


def explained(source: Dated, target: Dated, *, by_size: bool = False) -> int:
    """About how many different amounts of one side the other has too, in a row or as a day's total."""
    ours, theirs = (replace(side, amounts=side.amounts.abs()) if by_size else side for side in (source, target))
    count = _equal_beyond_chance(ours, theirs)
    for summed, single in ((source, target), (target, source)):
        groups = [
            None,
            *(each.text for each in summed.columns if 1 < each.distinct <= _MOST_GROUPS and not each.is_time),
        ]
        singles = single.frame()
        count += max(len(lags_of_equal(summed.totals(each).with_columns(group=pl.lit("")), singles)) for each in groups)
    return count + HABIT * _has_fee(source, target)


def _equal_beyond_chance(source: Dated, target: Dated) -> int:
    """Two shops have the same prices. Those meet as often two weeks apart as in the same week."""
    ours, theirs = (
        pl.DataFrame({"cents": cents(side.amounts), "day": side.days}).filter(pl.col("cents") != 0).unique()
        for side in (source, target)
    )
    lags = ours.join(theirs, on="cents").select("cents", lag=(pl.col("day") - pl.col("day_right")).abs().fill_null(0))
    near, far = (lags.filter(pl.col("lag").is_between(*days))["cents"].n_unique() for days in ((0, 3), (10, 13)))
    return max(near - far, 0)


def _has_fee(source: Dated, target: Dated) -> bool:
    groups = [(None, None), *((ours.text, theirs.text) for ours, theirs in sharing_values(source, target))]
    return any(usual_fee(source.totals(ours), target.frame(theirs), sums_source=True) for ours, theirs in groups)


def sharing_values(source: Dated, target: Dated) -> list[tuple[Column, Column]]:
    """Columns such as the store, of which one side's values are mostly among the other's."""

    def groups(side: Dated) -> list[Column]:
        return [
            each
            for each in side.columns
            if each.distinct > 1 and not (each.is_time or each.is_number or each.is_counter)
        ]

    found = []
    for ours, theirs in product(groups(source), groups(target)):
        shared = int(ours.text.drop_nulls().unique().is_in(theirs.text.drop_nulls().implode()).sum())
        if shared > 1 and 2 * shared >= min(ours.distinct, theirs.distinct):
            found.append((ours, theirs))
    return found


def pairing_by_amount(sample: Sample, ours: pl.Series, theirs: pl.Series) -> Pairing:
    return Pairing.by(sample, cents(ours).replace(0, None), cents(theirs).replace(0, None))
