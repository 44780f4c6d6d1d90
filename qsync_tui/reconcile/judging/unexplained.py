"""The money in the target that nothing explains, and the source rows that it could be.

A document is explained if it is paired and agrees, is a companion, or is cancelled. What is left comes in pieces:

    the target has                       piece
    a document with no source row        the document
    a second document outside `where`    the document
    a surplus copy                       the copy
    130.00 for a row of 100.00           30.00, its excess
    60.00 and 80.00 for a row of 100.00  40.00, and each of the two

With no amounts, a piece is worth its first compared number. Without one, only a keyless document could be any row.
"""

import polars as pl

from qsync_tui.reconcile.compared_values import amounts_differ
from qsync_tui.reconcile.judging.parts import AMOUNT, SIGNED, SOURCE, Part, in_a_group_with, in_groups_of, is_in
from qsync_tui.reconcile.numbers import MONEY
from qsync_tui.reconcile.pairing.scopes import outside_values
from qsync_tui.reconcile.terms import Terms

_COLUMNS = ("row", "group", "part", "id", "key", "time", "amount", "currency", "outside", "whole", "repeats")
_IN_SCOPE = pl.col("in_scope")


def worth(terms: Terms) -> pl.Expr:
    """What a row is worth, in money or in the place of it. Null could be anything."""
    numbers = [f"number{index}" for index, rule in enumerate(terms.rules) if rule.kind == "decimal"]
    if terms.has_amounts:
        return AMOUNT
    if numbers:
        return pl.when(SOURCE | pl.col("key").is_not_null()).then(numbers[0]).alias("amount")
    return pl.when(~SOURCE, pl.col("key").is_not_null()).then(pl.lit(0, MONEY)).alias("amount")


def money_columns(terms: Terms) -> list[str]:
    """All that is needed of a row here."""
    numbers = (f"number{index}" for index in range(len(terms.rules)))
    kinds = (f"where{index}" for index in range(len(terms.target.where)))
    own = ("row", "group", "part", "is_source", "id", "key", "time", "amount", "currency", "in_scope", "netted")
    return [*own, *numbers, *kinds]


def unexplained_money(rows: pl.DataFrame, pairs: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """`rows` are the live ones but for companions, each with its part. `pairs` are those in scope, side by side."""
    rows = rows.filter(~is_in(Part.CANCELLED), ~pl.col("netted"))
    rows = rows.with_columns(worth(terms), whole=AMOUNT)
    is_beside_its_row = in_a_group_with(SOURCE & _IN_SCOPE) & ~_IN_SCOPE
    is_loose = ~SOURCE & (~in_a_group_with(SOURCE) | is_beside_its_row | is_in(Part.TARGET_COPIES))
    rows = rows.with_columns(is_loose=is_loose)
    paired = rows.filter(~pl.col("is_loose"))

    outside = pl.when(~_IN_SCOPE).then(outside_values(terms))
    kept = paired.filter(~SOURCE)
    excesses = pl.concat([_excess_in_scope(pairs, terms), _other_excess(paired, terms)])
    with_excess = kept.join(excesses, on="group").with_columns(repeats=False, outside=outside)
    each_of_several = with_excess.filter(pl.col("group").is_duplicated())
    last_of_each = with_excess.unique("group", keep="last", maintain_order=True).with_columns(amount="excess")
    loose = rows.filter("is_loose").with_columns(outside=outside)
    loose = _with_repeats(loose, kept.filter(in_groups_of(loose), ~in_groups_of(excesses)))
    return pl.concat(each.select(_COLUMNS) for each in (loose, last_of_each, each_of_several))


def _with_repeats(documents: pl.DataFrame, explained: pl.DataFrame) -> pl.DataFrame:
    """Marks each surplus copy that repeats the amount of its key's booking."""
    bookings = explained.select("group", "amount").unique().with_columns(repeats=True)
    documents = documents.join(bookings, on=["group", "amount"], how="left", maintain_order="left")
    return documents.with_columns(repeats=pl.col("repeats").is_not_null() & is_in(Part.TARGET_COPIES))


def _excess_in_scope(pairs: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """A document that lists an unknown key has no excess, but isn't explained either."""
    unexplained = pairs.filter(amounts_differ(terms) | pl.col("unknown_key_t").is_not_null())
    same_currency = pl.col("currency").eq_missing(pl.col("currency_t"))
    excess = pl.when(same_currency).then(pl.col("amount_t") - AMOUNT).otherwise("amount_t")
    return unexplained.select("group", excess=excess if terms.has_amounts else pl.lit(0, MONEY))


def _other_excess(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Of the groups that are out of scope, or booked several times over."""
    is_outside = ~in_a_group_with(SOURCE & _IN_SCOPE)
    rows = rows.filter(is_outside | is_in(Part.BOOKED_AGAIN), in_a_group_with(~SOURCE), terms.has_amounts)
    parts = rows.select("group", excess=-SIGNED, owed=pl.when(SOURCE).then(AMOUNT), unread=AMOUNT.is_null())
    totals = parts.group_by("group").sum().with_columns(excess=pl.when(pl.col("unread") == 0).then("excess"))
    slack = terms.tolerance
    allowed = pl.lit(str(slack.size)).cast(MONEY) * (pl.col("owed").abs() if slack.is_share else 1)
    return totals.filter((pl.col("excess").abs() > allowed).fill_null(True)).select("group", "excess")
