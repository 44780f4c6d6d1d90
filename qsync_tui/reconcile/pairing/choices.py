"""Which of some alike rows must go together. A wrong pair hides two errors, so doubt pairs nothing.

With a reach of one day:

    one side          the other        result
    Monday            Tuesday          a pair, since neither has another choice
    Monday, Monday    Monday, Tuesday  two pairs, since it makes no difference which goes with which
    Monday, Tuesday   Tuesday          no pair
"""

from collections.abc import Sequence

import polars as pl

from qsync_tui.grammars.times import HOUR

_SOURCE, _KEYLESS, _AT = pl.col("is_source"), pl.col("key").is_null(), pl.col("at")


def in_reach(rows: pl.DataFrame, alike: Sequence[str], reach: int) -> pl.DataFrame:
    """The rows that have a possible partner, each with the `set` of all that compete with it.

    A partner is of the other side, has the same values in the columns `alike`, and is `at` a time within `reach`.
    """
    rows = rows.drop_nulls("at").with_columns(alike=pl.col("row").min().over(alike))
    rows = rows.select("row", "id", "key", "is_source", "at", "alike", "order").sort("alike", "at", "order", "id")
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


def forced(near: pl.DataFrame, reach: int) -> pl.DataFrame:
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
