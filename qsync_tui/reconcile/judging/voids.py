"""The keep-or-void list: what to do with each copy of a duplicate.

Advice is checked by its result. For a source row of 100:

    documents       advice                  the books then have
    100, 100        keep, void              100
    100, 100, -30   keep, void, review      70, which is nearer than 170
    100, 100, -60   keep, review, review    140, since 40 would be further off
    100, 90         keep, review            190: only a copy of the kept amount is voided

Documents under a key that no source row has are all for review. It may be a mere label, such as 汇总, on two vouchers
that book different rows and happen to have one amount.
"""

import polars as pl

from qsync_tui.api.kinds import Advice, Role
from qsync_tui.reconcile.judging.parts import (
    AMOUNT,
    SIDE_OF_GROUP,
    SIGNED,
    SOURCE,
    Part,
    in_a_group_with,
    is_in,
    on_a_side_with,
    shared_with,
    shares_its_side,
)
from qsync_tui.reconcile.terms import Terms

_IS_COPY = is_in(Part.SOURCE_COPIES, Part.TARGET_COPIES)
_IS_VOIDED = pl.col("action") == Advice.VOID.value
# One number for the rows that could be copies of each other. The other parts of a sum are not among them.
_OWN_NAME = pl.when(SOURCE).then(pl.coalesce("key", "id")).when("summed").then("id")
_KIN = pl.when(~in_a_group_with(is_in(Part.BOOKED_AGAIN))).then(_OWN_NAME).hash() + SIDE_OF_GROUP.cast(pl.UInt64)


def advised(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Adds each copy's `action`, whether its kin `has_copies`, and whether those are all `alike`."""
    content = pl.col("order") ^ pl.col("substance")
    worth = AMOUNT.hash() ^ pl.col("currency").hash() if terms.has_amounts else content
    rows = _with_substance(rows, terms).with_columns(worth=worth, kin=_KIN)
    has_copies = shared_with(pl.col("kin"), _IS_COPY)
    rows = rows.with_columns(has_copies=has_copies, alike=content.n_unique().over("kin") == 1)

    kept_agrees = on_a_side_with(~_IS_COPY & pl.col("agrees"))
    kept_is_right = pl.when(SOURCE).then("alike").otherwise(kept_agrees)
    all_are_there = ~on_a_side_with(pl.col("absent"))
    sure = pl.col("has_copies") & kept_is_right & all_are_there & (AMOUNT.is_not_null() | (not terms.has_amounts))
    is_same_as_kept = pl.col("worth") == pl.col("worth").filter(~_IS_COPY).max().over("kin")
    is_listed = pl.col("has_copies") | (is_in(Part.BOOKED_AGAIN) & on_a_side_with(shares_its_side(rows)))
    action = (
        pl.when(sure & ~_IS_COPY)
        .then(pl.lit(Advice.KEEP.value))
        .when(sure & is_same_as_kept)
        .then(pl.lit(Advice.VOID.value))
        .when(is_listed)
        .then(pl.lit(Advice.REVIEW.value))
    )
    return rows.with_columns(action=action).drop("kin")


def checked(rows: pl.DataFrame, outside: pl.DataFrame, spared: pl.Series, terms: Terms) -> pl.DataFrame:
    """Takes back the advice to void wherever following it could take the books further from the source.

    `outside` has the documents beyond `where` that are no companions, since a reversal may be of another type.
    `spared` are the groups whose copy may be a missing row under the wrong key, or may have been reversed with no key.
    """
    reversed_outside = outside.join(
        rows.select("group", "currency", amount=-AMOUNT), on=["group", "currency", "amount"], how="semi"
    )
    doubtful = pl.concat([spared.alias("group"), reversed_outside["group"]]).drop_nulls()

    before = SIGNED.sum().over("group", "currency")
    after = SIGNED.filter(~_IS_VOIDED.fill_null(False)).sum().over("group", "currency")
    is_unsafe = (after.abs() > before.abs()) | (~SOURCE & pl.col("group").is_in(doubtful.implode()))
    was_paid = terms.on_a_side_of_payments & pl.struct("group", "is_source", "id").is_unique()
    action = pl.when(_IS_VOIDED & was_paid).then(pl.lit(Advice.REFUND.value)).otherwise("action")
    return rows.with_columns(action=pl.when(_IS_VOIDED & is_unsafe).then(pl.lit(Advice.REVIEW.value)).otherwise(action))


def _with_substance(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """With no amount to go by, copies are alike only if all of them is."""
    found = [
        side.substances(rows.filter(own)["hash"]).with_columns(is_source=side.role is Role.SOURCE)
        for side, own in zip(terms.sides, (SOURCE, ~SOURCE), strict=True)
        if side.substances and not terms.has_amounts and len(rows)
    ]
    if not found:
        return rows.with_columns(substance=pl.lit(0, pl.UInt64))
    rows = rows.join(pl.concat(found), on=["hash", "is_source"], how="left", maintain_order="left")
    return rows.with_columns(pl.col("substance").fill_null(0))
