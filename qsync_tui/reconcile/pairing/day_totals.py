"""The rule `sum`: one side's unpaired rows of a day, against one row of the other side.

With `{sum: source, same: [store], within: 1d}`:

    source rows              documents             result
    Monday, S1: 60 and 40    Tuesday, S1: 100      a match
    Monday, S1: 60 and 40    Tuesday, S1: 60       one mismatch, since neither has another candidate
    Monday, S1: 60 and 40    Tuesday, S1: 60, 70   no match: each row gets the documents as its candidates
    Monday, S1: 60 and 40    Tuesday, S2: 100      nothing

A day's rows are its `members`, and go by the least of their row numbers, as their `total_of`. The row of the other side
is the `single`.
"""

import polars as pl

from qsync_tui.api.kinds import Role
from qsync_tui.grammars.times import DAY
from qsync_tui.reconcile.compared_values import within
from qsync_tui.reconcile.numbers import MONEY
from qsync_tui.reconcile.pairing import choices
from qsync_tui.reconcile.pairing.fees import Fee
from qsync_tui.reconcile.terms import Match, Terms

_AMOUNT, _DAY = pl.col("amount"), pl.col("day")
_ANY_TIME = 100_000  # days


class DailyTotals:
    def __init__(self, rows: pl.DataFrame, match: Match, terms: Terms) -> None:
        self._terms, self._days = terms, _ANY_TIME if match.within is None else match.within // DAY
        self.sums_source = match.summed is Role.SOURCE
        same = terms.columns_of(match)
        day = pl.col("time").cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(str(terms.zone)).dt.date()
        rows = rows.drop_nulls(["time", *same]).with_columns(day=day.to_physical().cast(pl.Int64))
        rows = rows.with_columns(alike=pl.col("row").min().over("currency", *same))
        self.fee = Fee.on(rows, match.fee)

        is_member = pl.col("is_source") == self.sums_source
        rows = rows.select("row", "id", "key", "amount", "day", "alike", "in_scope", "alone", "is_source")
        self.members = rows.filter(is_member).with_columns(
            total_of=pl.col("row").min().over("alike", "day", "in_scope")
        )
        self.singles = rows.filter(~is_member, "alone").select("alike", "day", "amount", single="row", single_id="id")
        self._totals = self.members.group_by("total_of", "alike", "day").agg(
            *self.fee.of_each_row(),
            total=pl.when(_AMOUNT.null_count() == 0).then(_AMOUNT.sum()),
            count=pl.len(),
            first_id=pl.col("id").min(),
        )
        self.candidates = self._with_fees(self._in_reach())

    def _in_reach(self) -> pl.DataFrame:
        """Each total beside each single that could be its partner. Blocks of days keep the join small."""
        block = _DAY // (self._days + 1)
        totals = pl.concat(self._totals.with_columns(block=block + step) for step in (-1, 0, 1))
        beside = totals.join(self.singles.with_columns(block=block), on=["alike", "block"], suffix="_single")
        return beside.filter((_DAY - pl.col("day_single")).abs() <= self._days)

    def _with_fees(self, beside: pl.DataFrame) -> pl.DataFrame:
        """Adds `ours` and `theirs`, whether they are `equal` but for the fee, and the fee that is `taken`."""
        ours, theirs = ("total", "amount") if self.sums_source else ("amount", "total")
        beside = beside.with_columns(ours=ours, theirs=theirs)
        difference = pl.col("ours") - pl.col("theirs")
        if not self.fee.rate:
            return beside.with_columns(equal=difference == 0, taken=pl.lit(None, MONEY))
        equal, expected = self.fee.on_rows(difference) if self.sums_source else self.fee.on_whole(difference)
        return beside.with_columns(equal=equal, taken=pl.when(equal).then(difference).otherwise(expected))

    def equal(self) -> pl.DataFrame:
        return self._forced(self.candidates.filter("equal"))

    def within_tolerance(self) -> pl.DataFrame:
        net = pl.col("ours") - pl.col("taken").fill_null(0)
        return self._forced(self.candidates.filter(within(net, pl.col("theirs"), self._terms.tolerance)))

    def _forced(self, fitting: pl.DataFrame) -> pl.DataFrame:
        """Each single stands in for the total that it fits. One that fits two different totals spoils both."""
        is_unsure = (pl.col("total").n_unique().over("single") > 1).any().over("total_of")
        fitting = fitting.filter(~is_unsure.any().over("single"))
        totals = fitting.select("alike", "total", row="total_of", id="first_id", at=_DAY * DAY, is_source=True)
        singles = fitting.select(
            "alike", "total", row="single", id="single_id", at=pl.col("day_single") * DAY, is_source=False
        )
        both = pl.concat([totals, singles]).unique("row").with_columns(key=None, order=0)
        reach = self._days * DAY
        pairs = choices.forced(choices.in_reach(both, ["alike", "total"], reach), reach)
        return self._joined(fitting.join(pairs, left_on=["total_of", "single"], right_on=["row", "row_t"], how="semi"))

    def only_candidates(self) -> pl.DataFrame:
        return self._joined(self.candidates.filter(pl.col("total_of").is_unique(), pl.col("single").is_unique()))

    def _joined(self, pairs: pl.DataFrame) -> pl.DataFrame:
        members = self.members.join(pairs.select("total_of", leader="single"), on="total_of").select("row", "leader")
        return pl.concat([pairs.select("taken", row="single", leader="single"), members], how="diagonal")

    def rivals(self, most: int) -> pl.DataFrame:
        """The `candidates` of each row that has some, the nearest in amount first."""
        ranked = self.candidates.sort(
            (pl.col("ours") - pl.col("theirs")).abs(), "single_id", "first_id", nulls_last=True
        )
        of_totals = ranked.group_by("total_of").agg(candidates=pl.col("single_id").head(most))
        of_singles = ranked.group_by(row="single").agg(candidates=pl.col("first_id").head(most))
        return pl.concat([self.members.join(of_totals, on="total_of").select("row", "candidates"), of_singles])

    def coming_to_nothing(self) -> pl.Series:
        return self.members.join(self._totals.filter(total=0), on="total_of", how="semi")["row"]
