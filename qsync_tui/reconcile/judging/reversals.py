"""A reversal cancels the document that it reverses: one of the same key, with the opposite amount.

    side    amount  part
    source  100.00  pair
    target  100.00  cancelled    entered wrongly
    target -100.00  cancelled    and reversed in red
    target  100.00  pair         entered again

Where every document is cancelled, they stay and are `netted`: together they are a booking of nothing.
"""

import polars as pl

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.basics.frames import in_one_text
from qsync_tui.reconcile.judging.causes import side_of
from qsync_tui.reconcile.judging.finding_lines import GROUP_KEY, NO_PART, items, named, unless_empty
from qsync_tui.reconcile.judging.parts import AMOUNT, SOURCE, Part, in_a_group_with, moved_to
from qsync_tui.reconcile.terms import Terms
from qsync_tui.wording.sentences.finding_sentences import Detail

_SAME_SIZE = ("group", "currency", "size")


def with_reversals(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Moves cancelled documents to their own part, and adds `netted`. The rows are in order of time."""
    # A source that has refunds of its own is compared with all of the documents.
    documents = rows.filter(~SOURCE, AMOUNT != 0, _has_both_signs(~SOURCE), ~_has_both_signs(SOURCE))
    documents = documents.with_columns(size=AMOUNT.abs(), plus=AMOUNT > 0)
    opposites = pl.len().over(_SAME_SIZE) - pl.len().over(*_SAME_SIZE, "plus")
    documents = documents.with_columns(opposites=opposites).filter(pl.col("opposites") > 0)

    is_cancelled = pl.col("row").is_in(_cancelled(documents, terms).implode())
    netted = in_a_group_with(is_cancelled) & ~in_a_group_with(~SOURCE & ~is_cancelled)
    return rows.with_columns(moved_to(Part.CANCELLED, is_cancelled & ~netted), netted=netted)


def _has_both_signs(side: pl.Expr) -> pl.Expr:
    return in_a_group_with(side & (AMOUNT > 0)) & in_a_group_with(side & (AMOUNT < 0))


def _cancelled(documents: pl.DataFrame, terms: Terms) -> pl.Series:
    """A reversal takes a document that is like it in all that is compared, and of those the last before it."""
    texts = [f"text{index}" for index, rule in enumerate(terms.rules) if rule.kind == "text"]
    plus, place = pl.col("plus"), pl.col("place")
    documents = documents.with_row_index("place")
    last_opposite = (
        pl.when(plus)
        .then(pl.when(~plus).then(place).max().over(_SAME_SIZE))
        .otherwise(pl.when(plus).then(place).max().over(_SAME_SIZE))
    )
    is_alike = plus.n_unique().over(*_SAME_SIZE, *texts) == 2
    documents = documents.sort(is_alike, place < last_opposite, place, descending=True)
    return documents.filter(pl.int_range(pl.len()).over(*_SAME_SIZE, "plus") < pl.col("opposites"))["row"]


@unless_empty
def lines_of_reversals(rows: pl.DataFrame) -> pl.DataFrame:
    """For rows that a `reversal` rule has cancelled, so that the operator can ask what became of them."""
    found = rows.group_by("group", "currency").agg(
        key=GROUP_KEY,
        time=pl.col("time").min(),
        value0=in_one_text(pl.col("id").sort(), ", "),
        is_source=SOURCE.first(),
    )
    made = {"kind": named(Kind.MATCHED), "cause": named(Cause.BY_REVERSAL), "said": named(Detail.by_reversal)}
    return items(found, **made, part=NO_PART, side=side_of(SOURCE))
