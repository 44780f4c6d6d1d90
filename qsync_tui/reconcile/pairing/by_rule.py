"""Pairing rows that have no key, by amount, fields and time. A wrong pair hides two errors, so doubt pairs nothing.

With `within: 1d`, and every amount 100.00:

    source rows       keyless documents  result
    Monday            Tuesday            a pair, since neither has another choice
    Monday, Monday    Monday, Tuesday    two pairs, since it makes no difference which goes with which
    Monday, Tuesday   Tuesday            no pair; each row gets the document as its candidate
"""

from itertools import product

import polars as pl

from qsync_tui.api.kinds import Cause
from qsync_tui.reconcile.terms import Match, Terms
from qsync_tui.reconcile.values import cause, signature
from qsync_tui.times import HOUR

_MOST_CANDIDATES = 10
_SOURCE, _KEYLESS, _AT = pl.col("is_source"), pl.col("key").is_null(), pl.col("at")


def paired(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Puts each pair in one group, with its `rule`. A row that has rivals gets its `candidates`."""
    if not terms.matches:
        return rows.with_columns(rule=pl.lit(None, pl.Int32), candidates=pl.lit(None, pl.List(pl.String)))
    alive = rows.filter(~pl.col("deleted"))
    if terms.target.where:
        alive = _without_small_companions(alive)
    alone = alive.filter(pl.col("group").is_unique(), pl.col("amount").is_not_null())
    # A source row out of scope competes for a document in scope, unless it has a document of its own outside.
    rounds = [_SOURCE | pl.col("in_scope")]
    if terms.source.where and terms.target.where:
        rounds.insert(0, ~pl.col("in_scope"))
    pairs, unsure = [], []
    for (number, match), takes_part in product(enumerate(terms.matches, 1), rounds):
        near = _in_reach(alone.filter(takes_part), match, terms)
        found = _forced(near, match.within or 0)
        both = pl.concat([found.select("row", partner="row"), found.select(row="row_t", partner="row")])
        pairs.append(both.with_columns(rule=pl.lit(number, pl.Int32)))
        rivals = near.group_by("set", is_source=~_SOURCE).agg(candidates=pl.col("id").head(_MOST_CANDIDATES))
        unsure.append(near.join(rivals, on=["set", "is_source"]).select("row", "candidates"))
        alone = alone.join(both, on="row", how="anti")

    doubtful = pl.concat(unsure).unique("row", keep="first").join(pl.concat(pairs), on="row", how="anti")
    rows = rows.join(pl.concat(pairs), on="row", how="left", maintain_order="left")
    rows = rows.join(doubtful, on="row", how="left", maintain_order="left")
    made = pl.col("rule").is_not_null()
    group = pl.when(made).then(pl.col("group").gather(pl.col("partner"))).otherwise("group")
    return rows.with_columns(group=group, how=pl.when(made).then(cause(Cause.BY_RULE)).otherwise("how")).drop("partner")


def _without_small_companions(rows: pl.DataFrame) -> pl.DataFrame:
    """A row that has only its fee or its delivery note, outside the target's `where`, still lacks a booking."""
    size = pl.col("amount").abs()
    is_small = size.fill_null(0) * 2 < size.filter(_SOURCE).max().over("group")
    return rows.filter(_SOURCE | pl.col("in_scope") | ~is_small.fill_null(False))


def _in_reach(rows: pl.DataFrame, match: Match, terms: Terms) -> pl.DataFrame:
    """The rows that have a possible partner, each with the `set` of all that compete with it."""
    reach, same = match.within or 0, [terms.column_of(fields) for fields in match.same]
    alike = pl.col("row").min().over("currency", "amount", *same)
    rows = rows.with_columns(at=pl.lit(0, pl.Int64) if match.within is None else "time").drop_nulls(["at", *same])
    rows = rows.select("row", "id", "key", "is_source", "at", alike=alike, order=signature(terms)).sort(
        "alike", "at", "order", "id"
    )
    # One axis for all the rows, on which whatever can't be paired is just out of reach.
    steps = (
        pl.when(pl.col("alike") == pl.col("alike").shift())
        .then(_AT.diff().clip(upper_bound=reach + 1))
        .otherwise(reach + 1)
    )
    rows = rows.with_columns(at=steps.cum_sum())

    def before(kind: pl.Expr) -> pl.Expr:
        return pl.when(kind).then(_AT).forward_fill()

    def after(kind: pl.Expr) -> pl.Expr:
        return pl.when(kind).then(_AT).backward_fill()

    def near(kind: pl.Expr) -> pl.Expr:
        return (pl.min_horizontal(_AT - before(kind), after(kind) - _AT) <= reach).fill_null(False)

    # Two rows that both have keys are never a pair.
    partners = (
        own & pl.when(_KEYLESS).then(near(~own)).otherwise(near(~own & _KEYLESS)) for own in (_SOURCE, ~_SOURCE)
    )
    rows = rows.filter(pl.any_horizontal(partners))
    spanned = pl.min_horizontal(after(own) - before(~own).shift() for own in (_SOURCE, ~_SOURCE)) <= reach
    return rows.with_columns(set=(~spanned.fill_null(False)).cum_sum())


def _forced(near: pl.DataFrame, reach: int) -> pl.DataFrame:
    """If a set can be paired off at all, it can be in order of time. That is kept where no other way would differ."""
    balanced = (_SOURCE.sum() * 2 == pl.len()) & ~((_SOURCE & ~_KEYLESS).any() & (~_SOURCE & ~_KEYLESS).any())
    near = near.filter(balanced.over("set")).select("row", "at", "set", "is_source", "order")
    sources, targets = near.filter(_SOURCE), near.filter(~_SOURCE)
    ours, theirs, lag = _AT, pl.col("at_t"), pl.col("at_t") - _AT
    pairs = sources.with_columns(row_t=targets["row"], at_t=targets["at"], order_t=targets["order"]).filter(
        (lag.abs() <= reach).all().over("set")
    )
    could_swap = ((ours - theirs.shift()).abs() <= reach) & ((theirs - ours.shift()).abs() <= reach)
    pairs = pairs.with_columns(block=(~could_swap.fill_null(False)).cum_sum())
    all_in_reach = (theirs.max() - ours.min() <= reach) & (ours.max() - theirs.min() <= reach)
    # A daily fee is alike from day to day. A lost one would put its neighbours out of step.
    in_step = lag.max() - lag.min() <= min(reach // 4, 12 * HOUR)
    pairs = pairs.with_columns(free=all_in_reach.over("block")).filter(pl.col("free") | in_step.over("block"))
    free = pl.col("free") & (pl.col("order") != pl.col("order_t")).any().over("block")
    return pl.concat([pairs.filter(~free).select("row", "row_t"), _like_with_like(pairs.filter(free))])


def _like_with_like(pairs: pl.DataFrame) -> pl.DataFrame:
    """Where any way of pairing will do, rows that agree in all that is compared go together."""
    sides = [pairs.select("block", "row", "order"), pairs.select("block", "row_t", order="order_t")]
    found = []
    for alike in (["block", "order"], ["block"]):
        ours, theirs = (each.with_columns(place=pl.int_range(pl.len()).over(alike)) for each in sides)
        found.append(ours.join(theirs, on=[*alike, "place"]).select("row", "row_t"))
        sides = [
            each.join(found[-1], on=row, how="anti", maintain_order="left")
            for each, row in zip(sides, ("row", "row_t"), strict=True)
        ]
    return pl.concat(found)
