"""The `match` rules, which pair rows that no key has paired. They run in their order, and each row is used once.

    rule              source        target    result
    within: 1d        100           100       a pair, if one of them has no key and the choice is forced
    sum: source       60, 40        100       one group: see `day_totals.py`
    reversal: true    80, -80                 the two cancel

Each rule gives some rows a `leader`, the row whose group they join. Last of all, a day's rows and a row that are each
other's only candidate are joined although they differ.

A system may date its rows by their last change. So each rule tries a row that has moved at the time that it first had,
and then at the one that it has now.
"""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from qsync_tui.api.kinds import Cause
from qsync_tui.reconcile.compared_values import cause, signature
from qsync_tui.reconcile.judging.parts import in_a_group_with
from qsync_tui.reconcile.numbers import MONEY
from qsync_tui.reconcile.pairing import choices
from qsync_tui.reconcile.pairing.day_totals import DailyTotals
from qsync_tui.reconcile.pairing.offers import offers
from qsync_tui.reconcile.terms import Match, Terms

_MOST_CANDIDATES = 10
_SOURCE, _AMOUNT, _IN_SCOPE = pl.col("is_source"), pl.col("amount"), pl.col("in_scope")
_ROW = pl.get_index_type()
_JOINED: dict[str, Any] = {"row": _ROW, "leader": _ROW, "made": pl.String, "rule": pl.Int32, "taken": MONEY}
_UNSURE: dict[str, Any] = {"row": _ROW, "candidates": pl.List(pl.String)}
_OFFERED: dict[str, Any] = {"row": _ROW, "offer": pl.String, "offered": pl.List(pl.String)}


def paired(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Puts the rows of each match in one group, with its `rule`. A row that has rivals gets its `candidates`."""
    if not terms.matches:
        added = {"rule": pl.Int32, **_UNSURE, **_OFFERED}
        return rows.with_columns(pl.lit(None, kind).alias(name) for name, kind in added.items() if name != "row")
    pool = _Pool(_with_first_times(_unpaired(rows, terms), terms), terms)
    for number, match in enumerate(terms.matches, 1):
        pool.apply(number, match)
    for number, match in enumerate(terms.matches, 1):
        if match.summed:
            pool.settle_totals(number, match)
    return _regrouped(rows, pool)


def _unpaired(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The live rows whose key the other side lacks. One is `alone` if its own side hasn't the key again either."""
    alive = rows.filter(~pl.col("deleted"))
    if terms.target.where:
        alive = _without_small_companions(alive)
    one_side = ~in_a_group_with(_SOURCE) | ~in_a_group_with(~_SOURCE)
    alive = alive.filter(one_side, pl.col("how").is_null()).with_columns(alone=pl.col("group").is_unique())
    counts = ~(_AMOUNT.eq_missing(0) & terms.skip_zero)
    could_take_part = _SOURCE | _IN_SCOPE | bool(terms.source.where)
    return alive.filter(counts, could_take_part).with_columns(order=signature(terms))


def _with_first_times(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Adds the `first_time` of each row that has moved to a later one."""
    versions = [rows.select("is_source", "id", "time").clear()]
    for side in terms.sides:
        if side.earlier and len(rows):
            versions += [batch.select("id", "time", is_source=side is terms.source) for batch in side.earlier({})]
    first = pl.concat(versions, how="diagonal").group_by("is_source", "id").agg(first_time=pl.col("time").min())
    rows = rows.join(first, on=["is_source", "id"], how="left", maintain_order="left")
    return rows.with_columns(first_time=pl.when(pl.col("first_time") < pl.col("time")).then("first_time"))


def _without_small_companions(rows: pl.DataFrame) -> pl.DataFrame:
    """A row that has only its fee or its delivery note, outside the target's `where`, still lacks a booking."""
    size, is_outside = _AMOUNT.abs(), ~_SOURCE & ~_IN_SCOPE
    beside = rows.filter(in_a_group_with(_SOURCE), in_a_group_with(is_outside))
    small = beside.filter(is_outside, size.fill_null(0) * 2 < pl.when(_SOURCE).then(size).max().over("group"))
    return rows.filter(~pl.col("row").is_in(small["row"].implode())) if len(small) else rows


@dataclass
class _Pool:
    """The rows that are still unpaired, and what the rules have made of the others."""

    rows: pl.DataFrame
    terms: Terms
    joined: list[pl.DataFrame] = field(default_factory=lambda: [pl.DataFrame(schema=_JOINED)])
    unsure: list[pl.DataFrame] = field(default_factory=lambda: [pl.DataFrame(schema=_UNSURE)])
    offered: list[pl.DataFrame] = field(default_factory=lambda: [pl.DataFrame(schema=_OFFERED)])
    skipped: list[pl.Series] = field(default_factory=lambda: [pl.Series("row", dtype=_ROW)])

    def apply(self, number: int, match: Match) -> None:
        if len(moved := self.rows.drop_nulls("first_time")["row"]):
            earlier = _Pool(self.rows.with_columns(time=pl.coalesce("first_time", "time")), self.terms)
            earlier._pair(number, match)
            # The other pairs are left to today's times, at which a moved row may be their rival.
            has_moved = pl.col("row").is_in(moved.implode()).any().over("leader")
            self._remove(pl.concat(earlier.joined, how="diagonal").filter(has_moved))
        self._pair(number, match)

    def _pair(self, number: int, match: Match) -> None:
        if match.reversal:
            self._take(self._reversals(match), number, Cause.BY_REVERSAL)
            return
        # A source row out of scope competes for a document in scope, unless it has a document of its own outside.
        rounds = [_SOURCE | _IN_SCOPE]
        if self.terms.source.where and self.terms.target.where:
            rounds.insert(0, ~_IN_SCOPE)
        for takes_part in rounds:
            if match.summed:
                self._exact_totals(number, match, takes_part)
            else:
                self._take(self._one_to_one(match, takes_part), number, Cause.BY_RULE)

    def _take(self, found: pl.DataFrame, number: int, how: Cause) -> None:
        self._remove(found.with_columns(made=cause(how), rule=pl.lit(number, pl.Int32)))

    def _remove(self, found: pl.DataFrame) -> None:
        self.joined.append(found)
        self.rows = self.rows.join(found, on="row", how="anti")

    def _singles(self, match: Match) -> pl.DataFrame:
        at = pl.lit(0, pl.Int64) if match.within is None else pl.col("time")
        return self.rows.filter("alone").drop_nulls(["amount", *self.terms.columns_of(match)]).with_columns(at=at)

    def _one_to_one(self, match: Match, takes_part: pl.Expr) -> pl.DataFrame:
        alike, reach = ["currency", "amount", *self.terms.columns_of(match)], match.within or 0
        near = choices.in_reach(self._singles(match).filter(takes_part), alike, reach)
        rivals = near.group_by("set", is_source=~_SOURCE).agg(candidates=pl.col("id").head(_MOST_CANDIDATES))
        self.unsure.append(near.join(rivals, on=["set", "is_source"]).select("row", "candidates"))
        return _both_rows(choices.forced(near, reach))

    def _reversals(self, match: Match) -> pl.DataFrame:
        """A side's rows above zero are paired with its rows below, as if those were another side."""
        rows = self._singles(match).filter(_IN_SCOPE, _AMOUNT != 0)
        rows = rows.with_columns(side="is_source", is_source=_AMOUNT > 0, size=_AMOUNT.abs(), key=None, order=0)
        alike, reach = ["side", "currency", "size", *self.terms.columns_of(match)], match.within or 0
        return _both_rows(choices.forced(choices.in_reach(rows, alike, reach), reach))

    def _exact_totals(self, number: int, match: Match, takes_part: pl.Expr) -> None:
        self._take(DailyTotals(self.rows.filter(takes_part), match, self.terms).equal(), number, Cause.BY_TOTAL)
        if self.terms.tolerance.size:
            totals = DailyTotals(self.rows.filter(takes_part), match, self.terms)
            self._take(totals.within_tolerance(), number, Cause.BY_TOTAL)

    def settle_totals(self, number: int, match: Match) -> None:
        """For the days whose total no row has."""
        if self.terms.skip_zero:
            self.skipped.append(DailyTotals(self.rows.filter(_IN_SCOPE), match, self.terms).coming_to_nothing())
            self.rows = self.rows.filter(~pl.col("row").is_in(self.skipped[-1].implode()))
        totals = DailyTotals(self.rows.filter(_IN_SCOPE), match, self.terms)
        differing = totals.only_candidates()
        self.unsure.append(totals.rivals(_MOST_CANDIDATES))
        self.offered.append(offers(totals, differing))
        self._take(differing, number, Cause.BY_TOTAL)


def _both_rows(pairs: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([pairs.select("row", leader="row"), pairs.select(row="row_t", leader="row")])


def _regrouped(rows: pl.DataFrame, pool: _Pool) -> pl.DataFrame:
    joined = pl.concat(pool.joined, how="diagonal")
    joined = joined.with_columns(joins=rows["group"].gather(joined["leader"])).drop("leader")
    unsure = pl.concat(pool.unsure).unique("row", keep="first").join(joined, on="row", how="anti")
    for added in (joined, unsure, pl.concat(pool.offered).unique("row", keep="first")):
        rows = rows.join(added, on="row", how="left", maintain_order="left")

    # A row takes along the fees and the like that bear its key.
    is_companion = ~_SOURCE & ~_IN_SCOPE & pl.col("key").is_not_null()
    follows = pl.when(is_companion).then(pl.when(_SOURCE).then("joins").min().over("group"))
    is_skipped = pl.col("row").is_in(pl.concat(pool.skipped).implode())
    rows = rows.with_columns(
        group=pl.coalesce("joins", follows, "group"),
        how=pl.coalesce("made", "how"),
        fee=pl.coalesce("taken", "fee"),
        in_scope=_IN_SCOPE & ~is_skipped,
    )
    return rows.drop("joins", "made", "taken")
