"""What the target has that may be a missing row in another shape. A delivery holds such rows."""

import polars as pl

from qsync_tui.display.sentences.findings import Near
from qsync_tui.reconcile.judging.copies import AMOUNT, PART, SOURCE, Part
from qsync_tui.reconcile.judging.items import first_that_fits
from qsync_tui.reconcile.terms import Terms
from qsync_tui.times import DAY

NEAR_IN_TIME = 3 * DAY
_WORD = r"[0-9A-Z]+"


def _plain(key: pl.Expr) -> pl.Expr:
    return key.str.normalize("NFKC").str.to_uppercase()


def _marked(key: pl.Expr) -> pl.Expr:
    """With a mark at each end of each word, one key is inside another only as whole words: SO-1 isn't in SO-10."""
    return _plain(key).str.strip_chars().str.replace_all(_WORD, "\x01${0}\x02")


class Lookalikes:
    def __init__(self, everything: pl.DataFrame, several: pl.DataFrame, pairs: pl.DataFrame, terms: Terms) -> None:
        self._everything, self._several, self._pairs, self._terms = everything, several, pairs, terms

    def of(self, lacking: pl.DataFrame) -> pl.DataFrame:
        """Adds `near` and its value, the ids `listed_in` and `keyless_twin`, and the group that it `resembles`."""
        everything, terms = self._everything if len(lacking) else self._everything.clear(), self._terms
        documents = everything.filter(~SOURCE, ~pl.col("deleted"))
        unpaired = documents.join(everything.filter(SOURCE, ~pl.col("deleted")), on="group", how="anti")
        lapsed = (
            everything.filter(~SOURCE, pl.col("deleted") | ~pl.col("in_scope"))
            .group_by("group")
            .agg(lapsed=pl.col("id").min(), voided=pl.col("deleted").all())
        )
        lacking = lacking.join(lapsed, on="group", how="left").join(
            _listing(lacking, unpaired, terms), on="group", how="left"
        )
        linked = documents.filter(pl.any_horizontal(pl.col("how", "altered").is_not_null())).join(
            unpaired, on="group", how="anti"
        )
        lacking = lacking.join(
            _listing(lacking, linked, terms).select("group", also_in="listing"), on="group", how="left"
        )
        keyless, keyed = unpaired.filter(pl.col("key").is_null()), unpaired.filter(pl.col("key").is_not_null())
        # With no amount, any keyless document may be the row; one with a key must have its numbers.
        numbers = [f"number{index}" for index, rule in enumerate(terms.rules) if rule.kind == "decimal"]
        valued = ["amount"] if terms.has_amounts else numbers
        others = [keyed, *self._excesses(everything)] if terms.has_amounts else [keyed if numbers else keyed.clear()]
        lacking = _with_twin(lacking, [keyless], ["amount"] * terms.has_amounts, "keyless_twin")
        lacking = _with_twin(lacking, others, valued, "twin")
        in_parts = pl.col("group").is_in(self._several["group"].implode())
        near = first_that_fits(
            (pl.col("spelled").is_not_null(), {"near": Near.spelled, "near_value": "spelled"}),
            (pl.col("voided"), {"near": Near.voided, "near_value": "lapsed"}),
            (pl.col("lapsed").is_not_null(), {"near": Near.outside, "near_value": "lapsed"}),
            (pl.col("listing").is_not_null(), {"near": Near.listed, "near_value": "listing"}),
            (pl.col("also_in").is_not_null(), {"near": Near.listed, "near_value": "also_in"}),
            (
                pl.col("keyless_twin").is_not_null(),
                {"near": Near.keyless if terms.has_amounts else Near.keyless_unvalued, "near_value": "keyless_twin"},
            ),
            (pl.col("twin").is_not_null(), {"near": Near.same_amount, "near_value": "twin"}),
            (in_parts, {"near": Near.several, "near_value": "id"}),
            (pl.col("absent"), {"near": Near.absent, "near_value": "id"}),
        )
        found = pl.concat_list("listed_in", "keyless_twin", "twin").list.drop_nulls()
        return lacking.with_columns(
            **near, ambiguous=pl.col("candidates").is_not_null(), candidates=pl.coalesce("candidates", found)
        ).rename({"twin_group": "resembles"})

    def _excesses(self, everything: pl.DataFrame) -> list[pl.DataFrame]:
        """What a key's documents hold beyond its source row, in scope or not: each copy, and all of them together."""
        alive = everything.filter(~pl.col("deleted"))
        outside = alive.join(alive.filter(SOURCE, ~pl.col("in_scope")), on="group", how="semi")
        over = pl.concat(
            [
                self._pairs.select("group", excess=pl.col("amount_t") - AMOUNT),
                outside.group_by("group").agg(excess=pl.when(SOURCE).then(-AMOUNT).otherwise(AMOUNT).sum()),
            ]
        ).filter(pl.col("excess") != 0)
        return [
            self._several.filter(~SOURCE, PART != int(Part.PAIR)),
            outside.filter(~SOURCE).filter(pl.col("group").is_duplicated()),
            alive.filter(~SOURCE).join(over, on="group").with_columns(amount="excess"),
        ]


def _with_twin(lacking: pl.DataFrame, pools: list[pl.DataFrame], values: list[str], name: str) -> pl.DataFrame:
    """The nearest in time that has the row's values. No time is near every time, and no currency is any."""
    valued, money = (
        pl.all_horizontal(pl.col(values).is_not_null()) if values else pl.lit(True),
        pl.struct(*values, "currency").hash(),
    )
    pool = pl.concat(each.select("group", "id", "time", "currency", *values) for each in pools).filter(valued)
    wanted, own = lacking.select(wanted=pl.col("currency").unique()), pl.col("currency")
    unsure = pool.filter(own.is_null() | wanted["wanted"].has_nulls()).join(wanted, how="cross")
    unsure = unsure.filter(own.is_null() != pl.col("wanted").is_null()).with_columns(currency="wanted").drop("wanted")
    pool = pl.concat([pool, unsure]).select("time", money=money, found="id", found_group="group").sort("time", "found")
    rows = lacking.filter(valued).select("group", "time", money=money).join(pool, on="money", how="semi").sort("time")
    timed = pl.col("time").is_not_null()
    found = [
        rows.filter(timed).join_asof(
            pool.filter(timed),
            on="time",
            by="money",
            strategy="nearest",
            tolerance=NEAR_IN_TIME,
            check_sortedness=False,
        ),
        rows.filter(timed).join(pool.filter(~timed).unique("money", keep="first").drop("time"), on="money"),
        rows.filter(~timed).join(pool.unique("money", keep="first").drop("time"), on="money"),
    ]
    best = pl.concat(found).drop_nulls("found").unique("group", keep="first")
    return lacking.join(
        best.select("group", pl.col("found").alias(name), pl.col("found_group").alias(f"{name}_group")),
        on="group",
        how="left",
    )


def _listing(lacking: pl.DataFrame, unpaired: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """For each missing key, a document whose key has it inside."""
    keys, documents = (
        lacking.select("group", "key").drop_nulls(),
        unpaired.select("id", "key", document="group").drop_nulls("key"),
    )
    if len(terms.source.key) > 1:  # the part that differs is the one that may list several
        keys, documents = (
            each.with_columns(text=pl.col("key").str.json_decode(pl.List(pl.String))) for each in (keys, documents)
        )
        found = [
            _inside(*(_by_part(each, index) for each in (keys, documents))) for index in range(len(terms.source.key))
        ]
    else:
        found = [_inside(*(each.with_columns(text="key", rest=pl.lit("")) for each in (keys, documents)))]
    return pl.concat(found).sort("listed_in").unique("group", keep="first")


def _by_part(keys: pl.DataFrame, index: int) -> pl.DataFrame:
    parts = pl.col("text")
    return keys.with_columns(
        text=parts.list.get(index),
        rest=pl.concat_list(parts.list.head(index), parts.list.slice(index + 1)).list.join("\x1f"),
    )


def _inside(keys: pl.DataFrame, documents: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text")
    # Searching for a million keys takes seconds, so only those are sought whose last word some document has.
    words = documents.select(word=_plain(text).str.extract_all(_WORD)).explode("word").drop_nulls().unique()
    keys = (
        keys.clear()
        if documents.is_empty()
        else keys.with_columns(word=_plain(text).str.extract(rf"({_WORD})[^0-9A-Z]*$"))
    )
    keys = (
        pl.concat([keys.join(words, on="word", how="semi"), keys.filter(pl.col("word").is_null())])
        if len(keys)
        else keys
    )
    keys = keys.select("group", "rest", sought=_marked(text)).filter(pl.col("sought") != "")
    sought = keys["sought"].unique().implode()
    inside = _marked(text).str.extract_many(sought, overlapping=True) if len(keys) else pl.lit([], pl.List(pl.String))
    holders = documents.select("rest", listed_in="id", listing="key", listing_group="document", sought=inside).explode(
        "sought"
    )
    return keys.join(holders, on=["sought", "rest"]).select("group", "listed_in", "listing", "listing_group")
