"""Judging many rows within `memory`. A group that turns out to match needs no other group, so slices will do.

group  rows                  in its slice  then
0      100 against 60, 40    matched       only its line is kept
3      100 against 60, 30    a mismatch    judged again with the rest, since its money could be a missing row's
6      50 against nothing    in no slice   judged with the rest
"""

import polars as pl

from qsync_tui.reconcile.compared_values import within
from qsync_tui.reconcile.judging.groups import Judged, judge_groups, unsettled
from qsync_tui.reconcile.judging.parts import AMOUNT, SOURCE, in_a_group_with, in_groups_of, shares_its_side
from qsync_tui.reconcile.judging.sums import with_quantities
from qsync_tui.reconcile.terms import Terms

_BYTES_A_ROW = 8000  # twice what one takes at the height of judging, since all the rows are held beside the slice
_MOST_SLICES = 64


def judge_in_slices(rows: pl.DataFrame, companions: pl.Series, terms: Terms) -> Judged:
    terms = with_quantities(rows, terms)
    at_once = max(terms.memory // _BYTES_A_ROW, len(rows) // _MOST_SLICES, 1)
    likely = _likely_to_match(rows, terms) if len(rows) > at_once else rows.select("group").clear()
    if len(likely) <= at_once:
        return judge_groups(rows, companions, terms)

    count = len(likely) // at_once + 1
    slices = likely.with_columns(slice=pl.col("group").hash() % count).partition_by("slice")
    matching = [_matching(rows.filter(in_groups_of(each)), companions, terms) for each in slices]
    matched = pl.concat(each.rows.select("group") for each in matching)
    return judge_groups(rows.filter(~in_groups_of(matched)), companions, terms).joined_by(matching)


def _likely_to_match(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """The rows of groups that have both sides, and that exact keys alone couldn't have settled.

    A key's several rows are likelier copies than parts unless they add up, and copies would be judged twice.
    """
    rows = rows.select("group", "is_source", "how", "deleted", "in_scope", "amount")
    several = rows.filter(in_a_group_with(shares_its_side(rows))).select("group", "is_source", "amount").sort("group")
    sums = several.group_by("group").agg(ours=AMOUNT.filter(SOURCE).sum(), theirs=AMOUNT.filter(~SOURCE).sum())
    add_up = within(pl.col("ours"), pl.col("theirs"), terms.tolerance) if terms.has_amounts else bool(terms.many)
    shaped = rows.filter(in_a_group_with(pl.col("how").is_not_null()) | in_groups_of(sums.filter(add_up)))
    is_odd = pl.col("deleted") | ~pl.col("in_scope")
    return shaped.select(pl.col("group").filter(*map(in_a_group_with, (SOURCE, ~SOURCE)), ~in_a_group_with(is_odd)))


def _matching(rows: pl.DataFrame, companions: pl.Series, terms: Terms) -> Judged:
    """What the judge says of those groups that have no finding."""
    judged = judge_groups(rows, companions, terms)
    return judged.without(unsettled(judged.items))
