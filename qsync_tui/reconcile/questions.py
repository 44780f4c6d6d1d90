"""The doubts that the rows themselves raise against a pass."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

import polars as pl

from qsync_tui.api.kinds import DoubtCode
from qsync_tui.api.reconciliation_calls import Summary
from qsync_tui.reconcile.judging.companions import Share
from qsync_tui.reconcile.tallies import Tally
from qsync_tui.reconcile.verdict import Doubt
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.finding_sentences import Doubts

_FEW_KEYS = 10
_MOST_VALUES = 50
# All that is needed of a row here.
ASKED_ABOUT = pl.col("group", "is_source", "key", "deleted", "in_range", "in_scope", "booked_outside", r"^where\d+$")


def doubts_of(
    summary: Summary, tallies: Sequence[Tally], rows: pl.DataFrame, beside: pl.DataFrame, rates: Sequence[str]
) -> Iterator[Doubt]:
    """`rows` are those that weren't set aside, and `beside` the documents that stand beside a booking."""
    for tally in tallies:
        yield from _fields_unseen(tally)
        yield from _where_unmatched(tally, rows)
    yield from _second_documents(beside, tallies[1].rows)
    yield from _booked_outside(rows)
    yield from (Doubt(Doubts.same_in_parts(field), DoubtCode.SAME_IN_PARTS, field) for field in rates)
    marks = sorted(tallies[0].marks | tallies[1].marks)
    if len(marks) > 1 and not tallies[0].side.currency:
        yield Doubt(Doubts.currency_marks(joined(marks)), DoubtCode.CURRENCY_MARKS, str(marks))
    if not summary.matched and not summary.groups:
        yield _nothing_compared(summary, tallies)
    for bridge in (*summary.bridge, *summary.totals_by):
        if Decimal(bridge.unexplained):
            yield Doubt(Doubts.unexplained(bridge.unexplained, bridge.currency, summary.name))


def _nothing_compared(summary: Summary, tallies: Sequence[Tally]) -> Doubt:
    """The word on a closed day doesn't cover systems that have never given a row, or a `where` that leaves all out."""
    if summary.pending:
        return Doubt(Doubts.all_pending(summary.name))
    if summary.out_of_scope:
        return Doubt(Doubts.all_outside(), DoubtCode.NOTHING_COMPARED, "out of scope")
    if all(tally.staged for tally in tallies):
        return Doubt(Doubts.closed(), DoubtCode.NOTHING_COMPARED, "closed")
    return Doubt(Doubts.nothing_compared(), DoubtCode.NOTHING_COMPARED, "no rows")


def _fields_unseen(tally: Tally) -> Iterator[Doubt]:
    """Two misspelt paths would agree on every row."""
    if not tally.staged:
        return
    terms, role = tally.terms, tally.side.role
    matched_by = {each for match in terms.matches for each in match.same}
    # A side that lacks a field to total by takes its partner's values.
    excused = tally.seen | {terms.column_of(each) for each in terms.totals_by if each not in matched_by}
    cells = terms.cells(tally.side).items()
    unseen = (cell.field for column, cell in cells if column not in excused and not column.startswith("mapped"))
    for field in dict.fromkeys(unseen):
        yield Doubt(Doubts.field_unseen(role, field), DoubtCode.FIELD_UNSEEN, f"{role} {field}")


def _where_unmatched(tally: Tally, rows: pl.DataFrame) -> Iterator[Doubt]:
    """A value that fits no row may be a new store, or a misspelling of the one whose rows were never booked."""
    side = tally.side
    own = pl.col("is_source") == (side is tally.terms.source)
    cells = [pl.col(f"where{index}").fill_null("") for index in range(len(side.where))]
    fits = [cell.is_in(list(values)) for cell, values in zip(cells, side.where.values(), strict=True)]
    for index, (field, values) in enumerate(side.where.items()):
        unmatched = [value for value in values if value not in tally.where_seen[field]]
        if not unmatched:
            continue
        alive = rows.filter(~pl.col("deleted"))
        left_out = alive.filter(own, "in_range", ~fits[index], *fits[:index], *fits[index + 1 :])
        alone = left_out.join(alive.filter(~own), on="group", how="anti")
        for other in alone.select(cells[index].unique().sort().head(_MOST_VALUES)).to_series():
            said = Doubts.where_unmatched(side.role, field, joined(unmatched), other or "∅")
            yield Doubt(said, DoubtCode.WHERE_UNMATCHED, str((side.role.value, field, unmatched, other)))


def kind_of_second(outside: str, share: str) -> str:
    """The facts of the operator's word on all such documents."""
    return f"{outside}; {share}"


def _second_documents(beside: pl.DataFrame, documents: int) -> Iterator[Doubt]:
    """The word on a few second bookings is about those keys. On many it is about a second book."""
    keys = pl.col("owner").unique().sort()
    kinds = beside.filter("second").group_by("outside", "share").agg(keys.len().alias("count"), keys.head(_FEW_KEYS))
    for outside, share, count, named in kinds.sort("outside", "share").head(_MOST_VALUES).iter_rows():
        facts = kind_of_second(outside, share)
        if share in (Share.WHOLE, Share.LARGE) and count <= min(_FEW_KEYS, documents // 2):
            facts = "; ".join([facts, *named])
        said = Doubts.opposite_document if share == Share.OPPOSITE else Doubts.second_document
        yield Doubt(said(count, outside, named[0]), DoubtCode.SECOND_DOCUMENT, facts)


def _booked_outside(rows: pl.DataFrame) -> Iterator[Doubt]:
    """Such a row is none of this reconciliation's business, or else was booked under the wrong type."""
    found = rows.filter("is_source", "in_range", pl.col("booked_outside").is_not_null())
    kinds = found.group_by("booked_outside").agg(pl.len(), pl.col("key").min()).sort("booked_outside")
    for outside, count, key in kinds.head(_MOST_VALUES).iter_rows():
        yield Doubt(Doubts.booked_outside(count, outside, key), DoubtCode.BOOKED_OUTSIDE, outside)
