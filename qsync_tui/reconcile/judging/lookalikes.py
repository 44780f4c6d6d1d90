"""The unexplained documents that look like a missing row: they bear its key, or have its amount near its time.

They give a finding its cause and its candidates for pairing. `deliver/holds.py` goes further, and tries sums.
"""

import polars as pl

from qsync_tui.api.kinds import Likeness
from qsync_tui.grammars.times import DAY
from qsync_tui.reconcile.judging.finding_lines import first_that_fits, named
from qsync_tui.reconcile.judging.parts import AMOUNT, SOURCE, Part, is_in
from qsync_tui.reconcile.judging.unexplained import worth
from qsync_tui.reconcile.pairing.mentions import mentions
from qsync_tui.reconcile.terms import Terms

NEAR_IN_TIME = 3 * DAY
_LONGEST_SHOWN = 100  # characters of a key, which may list thousands


def _clue(column: str) -> pl.Expr:
    """One number for all the documents that have the same value there."""
    return pl.format(f"{column} {{}}", column).hash().alias("clue")


def key_bearers(lacking: pl.DataFrame, money: pl.DataFrame, everything: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The documents that each missing row could be, whatever their money and time.

    For each `lacking` group, the document's `row`, a `Likeness` as `near`, and `near_value`; the likeliest first.
    Of the documents with one `clue`, the first stands for all, since Excel may give a million of them the same key.
    """
    key = pl.col("key")
    shown = pl.when(key.str.len_chars() > _LONGEST_SHOWN).then(key.str.head(_LONGEST_SHOWN) + "…").otherwise(key)
    documents = money.unique("row", maintain_order=True).select("row", "group", "id", "key", shown=shown)
    by_key = documents.drop_nulls("key").sort("id").unique("key", keep="first")
    deleted = everything.filter(~SOURCE, pl.col("deleted")).select("row", "group", "id")
    missing = lacking.select("group", "key", "spelled", "candidates", lacking="group")

    listed = mentions(missing["key"], by_key, len(terms.source.key))
    listed = listed.join(missing.select("lacking", mentioned="key"), on="mentioned").join(by_key, on="row")
    rivals = missing.select("lacking", id="candidates").explode("id")
    ways = [
        (missing.select("lacking", key="spelled").join(by_key, on="key"), Likeness.SPELLED, "shown", "key"),
        (missing.join(deleted, on="group"), Likeness.VOIDED, "id", "row"),
        (missing.join(documents, on="group"), Likeness.OUTSIDE, "id", "row"),
        (listed, Likeness.LISTED, "shown", "key"),
        (rivals.join(documents.unique("id", keep="first"), on="id"), Likeness.RIVAL, "id", "id"),
    ]
    return pl.concat(
        rows.sort("id").select("lacking", "row", _clue(shared), near=named(said), near_value=value)
        for rows, said, value, shared in ways
    )


def behind_clues(bearers: pl.DataFrame, money: pl.DataFrame) -> pl.DataFrame:
    """The `row` of each document that a `clue` of `key_bearers` stands for."""
    alike = (money.select("row", _clue(shared)).join(bearers, on="clue", how="semi") for shared in ("key", "id"))
    return pl.concat([bearers.select("row", "clue"), *alike]).unique()


def with_lookalikes(lacking: pl.DataFrame, money: pl.DataFrame, bearers: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Adds `near` and its value, `candidates` for pairing, and what `causes.py` tells causes apart by."""
    told = bearers.filter(pl.col("near") != Likeness.RIVAL.value).unique("lacking", keep="first")
    told = told.join(money.select("row", bearer="id", bearer_group="group").unique("row"), on="row", how="left")
    lacking = lacking.join(told.drop("row"), left_on="group", right_on="lacking", how="left")

    valued = lacking.with_columns(worth(terms))
    keyless = _twins(valued, money.filter(pl.col("key").is_null()), by_amount=terms.has_amounts)
    keyed = _twins(valued, money.filter(pl.col("key").is_not_null()), by_amount=True)
    lacking = lacking.join(keyless.select("group", keyless_twin="twin"), on="group", how="left")
    lacking = lacking.join(keyed.select("group", "twin"), on="group", how="left")

    near = first_that_fits(
        (pl.col("near").is_not_null(), {"near": "near", "near_value": "near_value"}),
        (
            pl.col("keyless_twin").is_not_null(),
            {
                "near": Likeness.KEYLESS if terms.has_amounts else Likeness.KEYLESS_UNVALUED,
                "near_value": "keyless_twin",
            },
        ),
        (pl.col("twin").is_not_null(), {"near": Likeness.SAME_AMOUNT, "near_value": "twin"}),
    )
    is_listed = pl.col("near") == Likeness.LISTED.value
    found = pl.concat_list(pl.when(is_listed).then("bearer"), "keyless_twin", "twin").list.drop_nulls()
    return lacking.with_columns(
        **near,
        listing=pl.when(is_listed).then("near_value"),
        listing_group=pl.when(is_listed).then("bearer_group"),
        ambiguous=pl.col("candidates").is_not_null(),
        candidates=pl.coalesce("candidates", found),
    )


def spared_copies(lacking: pl.DataFrame, money: pl.DataFrame, terms: Terms) -> pl.Series:
    """The groups whose surplus copy may be a missing row under the wrong key, or may have been reversed already."""
    is_copy = is_in(Part.TARGET_COPIES)
    copies = money.filter(is_copy)
    if copies.is_empty():
        return copies["group"]
    resembled = _twins(lacking.with_columns(worth(terms)), copies, by_amount=True)["twin_group"]
    reversed_copies = _twins(copies.with_columns(-AMOUNT), money.filter(~is_copy, AMOUNT != 0), by_amount=True)
    return pl.concat([resembled.alias("group"), reversed_copies["group"]])


def _twins(rows: pl.DataFrame, money: pl.DataFrame, *, by_amount: bool) -> pl.DataFrame:
    """For each `group` of `rows`, the id of the nearest piece of its amount, as `twin`. No time is near every time."""
    if rows.is_empty() or money.is_empty():
        return money.select("group", twin="id", twin_group="group").clear()
    value = pl.struct("currency", "amount" if by_amount else pl.lit(0)).hash()
    if by_amount:
        rows, money = rows.drop_nulls("amount"), money.drop_nulls("amount")
    pool = money.select("time", value=value, twin="id", twin_group="group").sort("time", "twin")
    rows = rows.select("group", "time", value=value).join(pool, on="value", how="semi").sort("time")

    timed = pl.col("time").is_not_null()
    nearest = rows.filter(timed).join_asof(
        pool.filter(timed), on="time", by="value", strategy="nearest", tolerance=NEAR_IN_TIME, check_sortedness=False
    )
    timeless_twins = rows.filter(timed).join(pool.filter(~timed).unique("value", keep="first").drop("time"), on="value")
    of_timeless_rows = rows.filter(~timed).join(pool.unique("value", keep="first").drop("time"), on="value")
    return pl.concat([nearest, timeless_twins, of_timeless_rows]).drop_nulls("twin").unique("group", keep="first")
