"""A `duplicate` finding for each part of a group but its pair."""

import polars as pl

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.reconcile.judging.causes import side_of
from qsync_tui.reconcile.judging.finding_lines import GROUP_KEY, first_that_fits, items, named, unless_empty
from qsync_tui.reconcile.judging.parts import AMOUNT, IN_TOTAL, SIGNED, SOURCE, Part, is_in, on_a_side_with
from qsync_tui.reconcile.judging.sums import first_few
from qsync_tui.reconcile.terms import Terms
from qsync_tui.wording.sentences.finding_sentences import Detail

_MOST_IDS = 20


@unless_empty
def duplicates(several: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    several = several.filter(~is_in(Part.CANCELLED))
    one_currency = pl.col("currency").n_unique() == 1
    parts = (
        several.filter(~is_in(Part.PAIR))
        .group_by("group", "part")
        .agg(
            amount=pl.when(AMOUNT.null_count() == 0, one_currency).then(SIGNED.sum()),
            currency=pl.when(one_currency).then(pl.col("currency").first()),
            is_source=SOURCE.sum() > (~SOURCE).sum(),
            time=pl.col("time").max(),  # it belongs to the day on which the surplus was written
            target_hash=pl.col("hash").filter(~SOURCE).last(),
        )
    )
    is_concerned = pl.col("has_copies") | is_in(Part.SPLIT, Part.BOOKED_AGAIN)
    sides = (
        several.filter(is_concerned)
        .group_by("group", "is_source")
        .agg(
            count=pl.len(),
            own_ids=pl.col("id").n_unique() == pl.len(),
            ids=first_few(pl.col("id"), ", ", _MOST_IDS),
            alike=pl.col("alike").all(),
            altered=pl.col("altered").max(),
            spelling=pl.col("key").filter(pl.col("altered").is_not_null()).min(),
        )
    )
    # A day's total has no key of its own, so its copies go by theirs.
    naming = several.filter(~(IN_TOTAL & SOURCE) | pl.col("has_copies") | ~on_a_side_with(pl.col("has_copies")))
    groups = naming.group_by("group").agg(key=GROUP_KEY, source_hash=pl.col("hash").filter(SOURCE).first())
    parts = parts.join(sides, on=["group", "is_source"]).join(groups, on="group")

    respelled = pl.col("altered").is_not_null() & ~is_in(Part.BOOKED_AGAIN)
    was_paid = terms.on_a_side_of_payments & pl.col("own_ids")
    cases = first_that_fits(
        (is_in(Part.SPLIT), {"cause": Cause.SPLIT, "said": Detail.split}),
        (respelled, {"cause": "altered", "said": Detail.respelled_copies, "value2": "spelling"}),
        (was_paid & SOURCE, {"cause": Cause.PAID_TWICE, "said": Detail.source_copies}),
        (was_paid, {"cause": Cause.PAID_TWICE, "said": Detail.target_copies}),
        (pl.col("alike") & SOURCE, {"cause": Cause.REPLAYED, "said": Detail.source_copies}),
        (pl.col("alike"), {"cause": Cause.REPLAYED, "said": Detail.target_copies}),
        (SOURCE, {"cause": Cause.CONFLICTING, "said": Detail.source_copies}),
        (True, {"cause": Cause.CONFLICTING, "said": Detail.target_copies}),
    )
    return items(parts, **cases, kind=named(Kind.DUPLICATE), side=side_of(SOURCE), value0="count", value1="ids")
