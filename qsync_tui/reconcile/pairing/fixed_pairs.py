"""Pairs that are fixed before any key or rule is tried: those made by hand, and those of a signed range.

    pair  is_source  label  amount  signed
    1     true       A              false     A is booked as D0 and D1, says the operator
    1     false      D0             false
    1     false      D1             false
    2     true       B      500.00  true      a rule paired B with D7, and that was signed
    2     false      D7     500.00  true

A pair made by hand stands while it has a row on each side. A signed one stands while all of its rows keep their keys
and their money, and none of them has been paired by hand since.
"""

import polars as pl

from qsync_tui.reconcile.numbers import MONEY
from qsync_tui.reconcile.pairing.exact_keys import Books

_SOURCE = pl.col("is_source")
_ROW = ["is_source", "label"]
LABEL = pl.when(_SOURCE).then(pl.coalesce("key", "id")).otherwise("id")


def with_fixed_pairs(books: Books, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds each row's `pairs`, `how` they were made and their `fee`. Takes back rows that were set aside."""
    members = books.terms.pairs
    if members.is_empty():
        return without_pairs(rows)
    keys = members.filter(_SOURCE)["label"].alias("key")
    ids = members.filter(~_SOURCE)["label"]
    rows = books.with_keys(rows, pl.concat([keys, books.keys_of_documents(ids)]))
    rows = rows.with_columns(label=pl.when(~pl.col("deleted")).then(LABEL))
    return rows.join(_standing(members, rows), on=_ROW, how="left", maintain_order="left").drop("label")


def without_pairs(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(
        pairs=pl.lit(None, pl.List(pl.Int64)), how=pl.lit(None, pl.String), fee=pl.lit(None, MONEY)
    )


def _standing(members: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """For each row, the `pairs` that it stands in."""
    by_hand = members.filter(~pl.col("signed")).join(rows, on=_ROW, how="semi")
    by_hand = by_hand.filter(_SOURCE.n_unique().over("pair") == 2)

    signed = members.filter("signed").with_columns(size=pl.len().over("pair"))
    signed = signed.join(rows, on=[*_ROW, "key", "amount", "currency"], how="semi", nulls_equal=True)
    signed = signed.join(by_hand, on=_ROW, how="anti").filter(pl.len().over("pair") == pl.col("size"))

    return pl.concat([by_hand, signed.drop("size")]).group_by(_ROW).agg(pl.col("how", "fee").first(), pairs="pair")
