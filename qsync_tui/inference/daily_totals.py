"""Evidence that one side books a day's rows as one.

    day  kind  amount        day  memo             amount
    2    sale   60.00        2    03-02 takings    100.00
    2    sale   40.00        2    03-02 fees        -0.60
    2    fee    -0.36
    2    fee    -0.24

Each document equals a day's total for one `kind`. So the memos, without their dates, are the codes of those kinds.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import polars as pl

from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.formulas import HABIT, cents

LAST_WORDS, FIRST_WORDS = r"([^0-9]+)$", r"^([^0-9]+)"
_LONGEST_LAG = 7  # days
_MOST_KINDS = 12
_HIGHEST_FEE = 0.05


@dataclass(frozen=True)
class Dated:
    """Some rows of one side."""

    columns: list[Column]
    amounts: pl.Series
    days: pl.Series

    def column(self, name: str) -> Column | None:
        return next((each for each in self.columns if each.name == name), None)

    def only(self, kept: pl.Series) -> "Dated":
        kept = kept.fill_null(False)
        columns = [Column(each.name, each.as_sent.filter(kept)) for each in self.columns]
        return Dated(columns, self.amounts.filter(kept), self.days.filter(kept))

    def frame(self, group: pl.Series | None = None) -> pl.DataFrame:
        group = pl.repeat("", len(self.days), eager=True) if group is None else group
        return pl.DataFrame({"day": self.days, "group": group.fill_null(""), "cents": cents(self.amounts)}).drop_nulls()

    def totals(self, group: pl.Series | None = None) -> pl.DataFrame:
        return self.frame(group).group_by("day", "group").agg(pl.col("cents").sum(), rows=pl.len())


def lags_of_equal(totals: pl.DataFrame, singles: pl.DataFrame) -> pl.Series:
    """For each total of several rows that a row of the other side equals, how many days lie between them."""
    equal = totals.filter(pl.col("rows") > 1, pl.col("cents") != 0).join(singles, on=["group", "cents"])
    lags = equal.group_by("day", "group").agg(lag=(pl.col("day_right") - pl.col("day")).abs().min())["lag"]
    return lags.filter(lags <= _LONGEST_LAG)


class Fee(NamedTuple):
    percent: float
    lag: int


def usual_fee(totals: pl.DataFrame, singles: pl.DataFrame, *, sums_source: bool) -> Fee | None:
    """The share that the target lacks, where it is the same on most days."""
    alone = singles.filter(pl.struct("day", "group").is_unique())
    for lag in (0, 1, 2, 3, -1, -2, -3):
        beside = totals.with_columns(pl.col("day") + lag).join(alone, on=["day", "group"]).filter(pl.col("cents") != 0)
        kept = beside["cents_right"] / beside["cents"] if sums_source else beside["cents"] / beside["cents_right"]
        percents = ((1 - kept) * 100).round(2)
        counts = percents.filter(percents.is_between(0.01, _HIGHEST_FEE * 100)).value_counts(sort=True)
        if len(counts) and counts["count"][0] >= max(HABIT, len(beside) / 2):
            return Fee(counts.item(0, 0), abs(lag))
    return None


class Labels(NamedTuple):
    kinds: Column  # of the side that is summed
    labels: Column  # of the other
    pattern: str | None  # that takes the label out of its text
    codes: dict[str, str]
    lags: pl.Series


def find_labels(summed: Dated, single: Dated) -> Labels | None:
    found: list[Labels] = []
    for kinds in (each for each in summed.columns if _has_few_values(each.as_sent) and not each.is_time):
        totals = _totals_of_sets(summed, kinds)
        for column, pattern, labels in _labels_in(single):
            found += filter(None, [_labels(kinds, column, pattern, totals, single.frame(labels))])
    return max(found, key=lambda each: (len(each.lags), each.pattern == LAST_WORDS), default=None)


def _has_few_values(values: pl.Series) -> bool:
    return 1 < values.drop_nulls().n_unique() <= _MOST_KINDS


def _labels_in(single: Dated) -> Iterator[tuple[Column, str | None, pl.Series]]:
    for column in (each for each in single.columns if not (each.is_time or each.is_number)):
        for pattern in (None, LAST_WORDS, FIRST_WORDS):
            labels = column.as_sent.str.extract(pattern) if pattern else column.as_sent
            if 0 < labels.drop_nulls().n_unique() <= _MOST_KINDS:
                yield column, pattern, labels
                break


def _totals_of_sets(summed: Dated, kinds: Column) -> pl.DataFrame:
    """Of each kind, and of each two together, as fees and their returns are booked."""
    totals = summed.totals(kinds.as_sent).filter(pl.col("group") != "")
    values = sorted(set(totals["group"]))
    sets = [[*each] for size in (1, 2) for each in combinations(values, size)]
    members = pl.DataFrame({"kinds": sets, "group": sets}, {"kinds": pl.List(pl.String), "group": pl.List(pl.String)})
    return totals.join(members.explode("group"), on="group").group_by("day", "kinds").agg(pl.sum("cents", "rows"))


def _labels(
    kinds: Column, column: Column, pattern: str | None, totals: pl.DataFrame, singles: pl.DataFrame
) -> Labels | None:
    equal = totals.filter(pl.col("cents") != 0).join(singles.filter(pl.col("group") != ""), on="cents")
    equal = equal.with_columns(lag=(pl.col("day_right") - pl.col("day")).abs()).filter(pl.col("lag") <= _LONGEST_LAG)
    votes = equal.group_by("kinds", "group").agg(pl.len(), pl.col("lag").filter(pl.col("rows") > 1))
    # On a day with no returns, the fees alone are equal too. The set that is equal most often is the right one.
    votes = votes.sort("len", -pl.col("kinds").list.len().cast(pl.Int64), "group", descending=True)
    # A total that only some of a label's documents equal is equal by the way, as sales are on a day with no refunds.
    documents = Counter(singles.filter(pl.col("day") <= totals["day"].max())["group"])
    codes: dict[str, str] = {}
    lags: list[int] = []
    for members, label, count, own_lags in votes.iter_rows():
        is_a_habit = count >= max(HABIT, documents[label] / 2)
        if is_a_habit and label not in codes.values() and codes.keys().isdisjoint(members):
            codes |= dict.fromkeys(members, label)
            lags += own_lags
    if len(lags) < HABIT:
        return None
    return Labels(kinds, column, pattern, dict(sorted(codes.items())), pl.Series(lags))
