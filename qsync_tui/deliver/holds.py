"""Money that nothing explains holds what it could be.

A missing row is held if some unexplained money near its time adds up to some missing rows that include it:

    missing rows        unexplained     held
    120.00, 80.00       200.00          both: a summary voucher
    120.00, 80.00       70.00, 50.00    the 120.00: it was booked in parts
    120.00, 80.00       25.00           neither
    80.00, -80.00       0.00            both: a summary of a sale and its refund
    a thousand rows     25.00           those up to 25.00, since there are too many sums to try
    120.00, 80.00       no number       both

Both frames have `time`, `amount` and `currency`. Money also has its document's `id`, and says whether it can be a
booking only `by_itself`, as when the operator has given their word on its kind. So can a surplus copy that `repeats`
its key's booking, where there are too many sums: 300 replayed documents are no summary of other rows.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from math import prod
from typing import NamedTuple, cast

import polars as pl

from qsync_tui.grammars.amounts import Slack
from qsync_tui.grammars.spans import ALL_TIME, Span
from qsync_tui.grammars.times import HOUR
from qsync_tui.reconcile.judging.suspects import LONGEST_SUMMARY

MOST_SUMS = 1 << 17  # with more, almost any amount adds up by chance
MOST_NAMED = 20
_FEWEST_IN_SUMMARY = 3  # rows, for a document to reach further back than its own days
_TIME = pl.col("time")
_AMOUNT = pl.col("amount")


class Suspicion(NamedTuple):
    documents: tuple[str, ...]  # their ids
    adds_up: bool  # false where the documents are only large enough to contain the row
    among: int = 0  # how many documents could


@dataclass(frozen=True)
class Nearness:
    reach: int  # how far a document may be dated from its row
    tolerance: Slack
    has_currencies: bool = False
    is_stamped: bool = False  # documents are dated when they are entered, however late that is
    rows_may_be_unread: bool = False  # the source has gaps, so money may add up with rows that aren't known


@dataclass
class UnexplainedMoney:
    money: pl.DataFrame
    missing: pl.DataFrame
    terms: Nearness
    _books: dict[str | None, "_Book"] = field(default_factory=dict)

    def could_be(self, time: int | None, amount: Decimal | None, currency: str | None) -> Suspicion | None:
        """The unexplained money that may be this missing row's booking, if there is any."""
        if self.money.is_empty():
            return None
        if currency not in self._books:
            self._books[currency] = _Book(self._in(self.money, currency), self._in(self.missing, currency), self.terms)
        near = self._books[currency].near(time)
        return near.could_be(amount) if near else None

    def _in(self, rows: pl.DataFrame, currency: str | None) -> pl.DataFrame:
        """A currency that isn't given may be any."""
        own = pl.col("currency")
        is_unsure = (own.is_null() | (currency is None)) & self.terms.has_currencies
        rows = rows.filter(own.eq_missing(currency) | is_unsure).sort("time")
        ways = {"inflow": pl.when(_AMOUNT > 0).then(_AMOUNT), "outflow": pl.when(_AMOUNT < 0).then(_AMOUNT)}
        return rows.with_columns(unsure=is_unsure, rough=_AMOUNT.cast(pl.Float64), **ways)


class _Book:
    """One currency's money and missing rows.

    A year has thousands of neighbourhoods, so whatever they would each sort or work out is done once, here.
    """

    def __init__(self, money: pl.DataFrame, missing: pl.DataFrame, terms: Nearness) -> None:
        self._terms = terms
        self._undated = missing.head(missing["time"].null_count())
        self._dated = missing.slice(len(self._undated))
        back = pl.when(self._is_summary(money) | terms.is_stamped).then(max(LONGEST_SUMMARY, terms.reach))
        start = (_TIME - back.otherwise(terms.reach)).fill_null(ALL_TIME.start)
        money = money.with_columns(start=start, end=(_TIME + terms.reach).fill_null(ALL_TIME.end))
        largest_first = money.sort(_AMOUNT.abs(), "id", descending=[True, False]).with_row_index("rank")
        self._money = largest_first.sort("amount", "time", "id", nulls_last=True)
        self._starts = self._money["start"].sort().to_list()
        self._ends = self._money["end"].sort().to_list()
        self._near: dict[tuple[int, int], _Neighbourhood | None] = {}

    def _is_summary(self, money: pl.DataFrame) -> pl.Series:
        """Which money may sum up a week or a month: it is more than the missing rows of its own days come to."""
        rows = self._dated.drop_nulls("amount")
        reach = self._terms.reach
        sizes = pl.concat([pl.Series([0.0]), rows["rough"].abs().cum_sum()])
        times = money["time"].fill_null(0)
        size = money["rough"].abs()
        first, first_near, last = (
            rows["time"].search_sorted(times + each) for each in (-LONGEST_SUMMARY, -reach, reach)
        )
        near = sizes.gather(last) - sizes.gather(first_near)
        in_all = sizes.gather(last) - sizes.gather(first)
        count = last - first
        is_of_several = (count >= _FEWEST_IN_SUMMARY) & (size * count > in_all * 2)
        return ((size > near) & (size <= in_all * 2) & is_of_several).fill_null(False)

    def near(self, time: int | None) -> "_Neighbourhood | None":
        """The money near a time.

        It is worked out once for each hour, and shared by hours that the same money reaches.
        """
        span = ALL_TIME if time is None else Span(time - time % HOUR, time - time % HOUR + HOUR)
        which = bisect_left(self._starts, span.end), bisect_left(self._ends, span.start)
        if which not in self._near:
            money = self._money.filter((self._money["start"] < span.end) & (self._money["end"] >= span.start))
            self._near[which] = self._around(money) if len(money) else None
        return self._near[which]

    def _around(self, money: pl.DataFrame) -> "_Neighbourhood":
        times = self._dated["time"]
        first = bisect_left(times, cast(int, money["start"].min()) - HOUR)
        beyond = bisect_right(times, cast(int, money["end"].max()) + HOUR)
        missing = self._undated.vstack(self._dated.slice(first, beyond - first))
        found = _Neighbourhood(money, missing, self._terms)
        if not money["repeats"].any() or found.can_try_sums:
            return found
        return _Neighbourhood(
            money.with_columns(by_itself=pl.col("by_itself") | pl.col("repeats")), missing, self._terms
        )


class _Neighbourhood:
    """Some money, in order of amount, and the missing rows within its reach."""

    def __init__(self, money: pl.DataFrame, missing: pl.DataFrame, terms: Nearness) -> None:
        self._singles = money.head(money["amount"].count())
        self._terms = terms
        self._money = money.filter(~money["by_itself"]) if money["by_itself"].any() else money
        self._missing = missing
        self._money_range = _range_of(self._money)
        self._rows_range = _range_of(missing)
        self._answers: dict[Decimal | None, Suspicion | None] = {}

    @property
    def can_try_sums(self) -> bool:
        return self._row_amounts is not None

    def could_be(self, amount: Decimal | None) -> Suspicion | None:
        if amount not in self._answers:
            self._answers[amount] = self._equal_to(amount) or self._including(amount)
        return self._answers[amount]

    def _slack(self, amount: Decimal) -> Decimal:
        tolerance = self._terms.tolerance
        return abs(amount) * tolerance.size if tolerance.is_share else tolerance.size

    def _equal_to(self, amount: Decimal | None) -> Suspicion | None:
        if amount is None:
            return None
        amounts = self._singles["amount"]  # not as a list, since a year has thousands of neighbourhoods
        first = bisect_left(amounts, amount - self._slack(amount))
        count = sum(each <= amount + self._slack(amount) for each in amounts.slice(first, MOST_NAMED))
        return Suspicion(tuple(self._singles["id"].slice(first, count).unique().sort()), True) if count else None

    def _including(self, amount: Decimal | None) -> Suspicion | None:
        if self._money.is_empty():
            return None
        if amount is None or self._money["amount"].has_nulls():
            return self._all_of_it
        if not self._is_within_range(amount):
            return None
        if self._row_amounts is None:
            return self._all_of_it
        others = _sums((self._row_amounts - Counter([amount])).elements())
        for total, documents in self._money_sums.items():
            wanted = total - amount
            slack = self._slack(total)
            nearest = bisect_left(others, wanted - slack)
            if nearest < len(others) and others[nearest] <= wanted + slack:
                return Suspicion(tuple(sorted(set(documents))), True)
        return None

    def _is_within_range(self, amount: Decimal) -> bool:
        """Whether the money is enough for the row, even if every missing row of the other sign is netted against it."""
        (least, most) = self._money_range
        (least_rows, most_rows) = self._rows_range
        if amount >= 0:
            return amount + least_rows <= most + self._slack(amount)
        return amount + most_rows >= least - self._slack(amount)

    @cached_property
    def _all_of_it(self) -> Suspicion:
        ids = self._money["id"].gather(self._money["rank"].arg_sort()).unique(maintain_order=True)
        return Suspicion(tuple(ids.head(MOST_NAMED)), False, len(ids))

    @cached_property
    def _row_amounts(self) -> Counter[Decimal] | None:
        """Of the rows that a sum could include. None where there are too many sums, or they can't be trusted."""
        rows = self._missing
        money = self._money
        if (
            self._terms.rows_may_be_unread
            or rows["amount"].has_nulls()
            or rows["unsure"].any()
            or money["unsure"].any()
        ):
            return None
        (least, most) = self._money_range
        (least_rows, most_rows) = self._rows_range
        low = least - most_rows - self._slack(least)
        high = most - least_rows + self._slack(most)
        amounts = rows["amount"].filter((rows["rough"] >= float(low) - 1) & (rows["rough"] <= float(high) + 1))
        if amounts.n_unique() + money["amount"].n_unique() > MOST_SUMS.bit_length():
            return None
        counts = Counter[Decimal](amounts)
        choices = prod(count + 1 for count in (*counts.values(), *Counter(money["amount"]).values()))
        return counts if choices <= MOST_SUMS else None

    @cached_property
    def _money_sums(self) -> dict[Decimal, tuple[str, ...]]:
        """Each total that some of the money comes to, with the ids of documents that do."""
        sums: dict[Decimal, tuple[str, ...]] = {}
        for id, amount in self._money.select("id", "amount").iter_rows():
            longer = {total + amount: (*ids, id)[-MOST_NAMED:] for total, ids in sums.items()}
            sums = longer | sums | {amount: (id,)}
        return sums


def _range_of(rows: pl.DataFrame) -> tuple[Decimal, Decimal]:
    """The least and the most that some of the rows come to."""
    return Decimal(rows["outflow"].sum()), Decimal(rows["inflow"].sum())


def _sums(amounts: Iterable[Decimal]) -> list[Decimal]:
    """Each total that some of the amounts come to, or none of them, in order."""
    sums = {Decimal(0)}
    for amount, count in Counter(amounts).items():
        sums = {total + amount * times for total in sums for times in range(count + 1)}
    return sorted(sums)
