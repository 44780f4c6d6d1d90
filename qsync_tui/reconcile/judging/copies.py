"""Groups with several rows on a side: which rows are surplus copies, and which are parts that add up.

For a source row of 100:

    documents    with no setting                  with `many: target`
    60, 40       split                            the pair
    100, 100     the pair, and a copy             the pair, and a copy
    60, 30       the pair (a mismatch), a copy    the pair (a mismatch)
    60, 40 twice the pair (a mismatch), copies    booked again
"""

from collections.abc import Sequence

import polars as pl

from qsync_tui.api.kinds import Cause, Role
from qsync_tui.reconcile.compared_values import amounts_differ, differs, within
from qsync_tui.reconcile.judging.parts import (
    AMOUNT,
    IN_TOTAL,
    SIDE_OF_GROUP,
    SOURCE,
    Part,
    group_count,
    group_sum,
    in_a_group_with,
    is_in,
    moved_to,
)
from qsync_tui.reconcile.judging.sums import collapsed
from qsync_tui.reconcile.terms import Terms

_IN_PAIR = is_in(Part.PAIR)
_READABLE, _LINKED = pl.col("readable"), pl.col("linked")
# Rows that have no id of their own go by their key, or by their content.
_HAS_OWN_ID = pl.col("id").ne_missing(pl.col("key")) & ~pl.col("id").str.starts_with("#")
_COUNTED_BEFORE = _HAS_OWN_ID & ~pl.struct("group", "is_source", "id").is_first_distinct()


def is_plain_total() -> pl.Expr:
    """A day's keyless rows against one document, with no row among them twice. None of them can be a copy."""
    has_several_documents = ~SOURCE & ~SIDE_OF_GROUP.is_first_distinct()
    comes_again = ~(pl.col("id").hash() + SIDE_OF_GROUP.cast(pl.UInt64)).is_first_distinct()
    could_be_a_copy = (SOURCE & pl.col("key").is_not_null()) | has_several_documents | comes_again
    return ~in_a_group_with(~IN_TOTAL | could_be_a_copy)


def parted(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Gives each row its `part`, and keeps their order. Each document says whether it `agrees` with the source."""
    readable = (AMOUNT.null_count() == 0) & (pl.col("currency").n_unique() == 1) & terms.has_amounts
    linked = pl.col("how").is_not_null().any()
    rows = rows.with_columns(readable=readable.over("group"), linked=linked.over("group"), repeated=_COUNTED_BEFORE)
    rows = rows.with_columns(moved_to(Part.SPLIT, _is_split(terms)))
    rows = _with_source_copies(rows, terms)
    rows = _with_target_copies(rows, terms)
    return rows.with_columns(moved_to(Part.BOOKED_AGAIN, _is_booked_again()))


def _is_split(terms: Terms) -> pl.Expr:
    sources, documents = group_count(SOURCE), group_count(~SOURCE)
    adds_up = (sources > 0) & (documents > 0) & within(group_sum(SOURCE), group_sum(~SOURCE), terms.tolerance)
    too_many_sources = (sources > 1) & (Role.SOURCE not in terms.many)
    too_many_documents = (documents > 1) & (Role.TARGET not in terms.many) & ~pl.col("netted")
    are_parts = (AMOUNT.n_unique().over("group") > 1) & (group_count(pl.col("repeated")) == 0)
    return _READABLE & ~_LINKED & adds_up & are_parts & (too_many_sources | too_many_documents)


def _is_booked_again() -> pl.Expr:
    ours, theirs = group_sum(SOURCE & _IN_PAIR), group_sum(~SOURCE & _IN_PAIR)
    in_target = _is_multiple(theirs, ours) & (group_count(~SOURCE & _IN_PAIR) > 1)
    in_source = _is_multiple(ours, theirs) & (group_count(SOURCE & _IN_PAIR) > 1) & ~_LINKED
    return _IN_PAIR & _READABLE & ~IN_TOTAL & (in_target | in_source)


def _is_multiple(total: pl.Expr, single: pl.Expr) -> pl.Expr:
    divisor = pl.when(single != 0).then(single)
    return ((total % divisor == 0) & (total.abs() > single.abs()) & ((total > 0) == (single > 0))).fill_null(False)


def _are_all_whole(own: pl.Expr, terms: Terms) -> pl.Expr:
    """Whether each of a side's rows is the other side's whole amount, which is in the column `whole`."""
    is_whole = within(pl.col("whole"), AMOUNT, terms.tolerance)
    return _READABLE & (group_count(~own) > 0) & (~own | is_whole).all().over("group")


def _with_source_copies(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Keeps the earliest of a key's rows that some document agrees with."""
    rows = rows.with_columns(whole=group_sum(~SOURCE), booked=(~SOURCE).any().over("group", "order"))
    summed = (_LINKED | ~_are_all_whole(SOURCE, terms)) & (Role.SOURCE in terms.many)
    summed |= IN_TOTAL & pl.col("key").is_null()
    rows = rows.with_columns(summed=summed)
    surplus = _surplus(rows, SOURCE, one_for_each=("group", "node"), best_first=[pl.col("booked")])
    return rows.with_columns(moved_to(Part.SOURCE_COPIES, _IN_PAIR & surplus))


def _with_target_copies(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Keeps the earliest document that is valued and spelled as the source has it."""
    rows = rows.with_columns(whole=group_sum(SOURCE & _IN_PAIR))
    # Documents that list keys are linked by a key that they share. With no sum to check, it is booked twice.
    lists_keys = (~SOURCE & (pl.col("how") == Cause.BY_LIST.value)).any().over("group")
    is_unchecked = lists_keys & (not terms.has_amounts)
    may_add_up = (_LINKED & ~is_unchecked) | pl.col("netted") | (Role.TARGET in terms.many)
    rows = rows.with_columns(summed=IN_TOTAL | (may_add_up & ~_are_all_whole(~SOURCE, terms)))

    sources = collapsed(rows.filter(SOURCE & _IN_PAIR), terms)
    beside = sources.lazy().join(rows.lazy().filter(~SOURCE), on="group", suffix="_t")
    verdicts = beside.select(row="row_t", agrees=~differs(terms), right_amount=~amounts_differ(terms)).collect()
    rows = rows.join(verdicts, on="row", how="left", maintain_order="left")
    best_first = [pl.col("agrees"), pl.col("right_amount"), pl.col("altered").is_null()]
    surplus = _surplus(rows, ~SOURCE, one_for_each=("group",), best_first=best_first)
    return rows.with_columns(moved_to(Part.TARGET_COPIES, _IN_PAIR & surplus))


def _surplus(rows: pl.DataFrame, side: pl.Expr, one_for_each: Sequence[str], best_first: Sequence[pl.Expr]) -> pl.Expr:
    """The rows of a side that follow a better one, or an earlier that is as good. Parts must be the same row again."""
    ranks = {f"rank{index}": each for index, each in enumerate(best_first)}
    own = rows.select("row", "group", "is_source", "node", "key", "id", "summed", **ranks).filter(side)
    own = own.sort("group", *ranks, descending=[False] + [True] * len(ranks), maintain_order=True)
    comes_again = ~pl.struct(one_for_each).is_first_distinct()
    surplus = own.filter(pl.when("summed").then(_COUNTED_BEFORE).otherwise(comes_again))
    return pl.col("row").is_in(surplus["row"].implode())
