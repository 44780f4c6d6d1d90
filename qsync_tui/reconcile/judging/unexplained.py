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
from qsync_tui.reconcile.judging.parts import AMOUNT, SIGNED, SOURCE, Part, is_in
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


def unexplained_money(rows: pl.DataFrame, pairs: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """`rows` are the live ones but for companions, each with its part. `pairs` are those in scope, side by side."""
    rows = rows.filter(~is_in(Part.CANCELLED), ~pl.col("netted"))
    rows = rows.with_columns(worth(terms), whole=AMOUNT, outside=pl.when(~_IN_SCOPE).then(outside_values(terms)))
    documents, sources = rows.filter(~SOURCE), rows.filter(SOURCE)
    has_row = pl.col("group").is_in(sources["group"].implode())
    has_row_in_scope = pl.col("group").is_in(sources.filter(_IN_SCOPE)["group"].implode())
    is_loose = ~has_row | (has_row_in_scope & ~_IN_SCOPE) | is_in(Part.TARGET_COPIES)

    kept = documents.filter(~is_loose)
    excesses = pl.concat([_excess_in_scope(pairs, terms), _other_excess(pl.concat([sources, kept]), terms)])
    with_excess = kept.join(excesses, on="group").with_columns(repeats=False)
    each_of_several = with_excess.filter(pl.col("group").is_duplicated())
    last_of_each = with_excess.unique("group", keep="last", maintain_order=True).with_columns(amount="excess")
    loose = _with_repeats(documents.filter(is_loose), kept.join(excesses, on="group", how="anti"))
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
    is_outside = ~(SOURCE & _IN_SCOPE).any().over("group")
    rows = rows.filter(is_outside | is_in(Part.BOOKED_AGAIN), terms.has_amounts)
    totals = rows.group_by("group").agg(
        excess=pl.when(AMOUNT.null_count() == 0).then(-SIGNED.sum()), owed=AMOUNT.filter(SOURCE).sum()
    )
    slack = terms.tolerance
    allowed = pl.lit(str(slack.size)).cast(MONEY) * (pl.col("owed").abs() if slack.is_share else 1)
    return totals.filter((pl.col("excess").abs() > allowed).fill_null(True)).select("group", "excess")
