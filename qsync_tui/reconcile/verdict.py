"""The verdict, and the doubts that the rows themselves raise against a pass."""

from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from typing import NamedTuple

import polars as pl

from qsync_tui.amounts import money
from qsync_tui.api.kinds import FINDINGS, GAP_CAUSES, Cause, DoubtCode, Kind, Verdict
from qsync_tui.api.reconciling import Group, Money, Summary
from qsync_tui.display.sentences.findings import Doubts
from qsync_tui.messages import Message, joined
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.tallies import Tally

_MOST_VALUES = 50


class Doubt(NamedTuple):
    """With a `code`, the operator's word can settle it, for as long as its `facts` stay the same."""

    said: Message
    code: DoubtCode | None = None
    facts: str = ""


def verdict_of(groups: Sequence[Group], doubts: Sequence[Message]) -> Verdict:
    counting = {group.cause for group in groups if group.findings > group.accepted}
    return Verdict.FAIL if counting.difference(GAP_CAUSES) else Verdict.INCONCLUSIVE if doubts or counting else Verdict.PASS


def groups_from(counts: pl.DataFrame) -> list[Group]:
    """From `kind`, `cause`, `currency`, `findings`, `accepted`, and the `amount` and `weight` of those open. Largest first."""
    groups = []
    for (kind, cause), lines in counts.sort("currency").partition_by("kind", "cause", as_dict=True).items():
        amounts = [Money(currency, money(amount)) for currency, amount in lines.select("currency", "amount").drop_nulls("amount").iter_rows()]
        group = Group(Kind(kind), Cause(cause), int(lines["findings"].sum()), int(lines["accepted"].sum()), amounts)
        groups.append((group.findings == group.accepted, -lines["weight"].sum(), FINDINGS.index(group.kind), cause, group))
    return [group for *_, group in sorted(groups)]


def groups_of(items: pl.DataFrame) -> list[Group]:
    amount = pl.col("amount")
    counts = items.filter(pl.col("kind").is_in(FINDINGS)).group_by("kind", "cause", "currency").agg(
        findings=pl.len(), accepted=pl.lit(0), amount=pl.when(amount.count() > 0).then(amount.sum()), weight=amount.abs().cast(pl.Float64).sum()
    )
    return [_with_setting(group, items) for group in groups_from(counts)]


def _with_setting(group: Group, items: pl.DataFrame) -> Group:
    """The setting that would make a match of these findings, where they may be right bookings in another shape."""
    own = items.lazy().filter(kind=group.kind.value, cause=group.cause.value)
    setting = {
        Cause.LIKELY_PRESENT: "match: [{within: 3d}]",
        Cause.SCALE: 'fields: {yuan: "{{ amount|decimal / 100 }}"}',
        Cause.SIGN: 'fields: {signed: "{{ amount|decimal * -1 }}"}',
    }.get(group.cause)
    if group.cause is Cause.SPLIT:
        sides = own.select(pl.col("side").unique()).collect()["side"]
        setting = f"many: {sides[0] if len(sides) == 1 else 'both'}"
    elif group.cause is Cause.MERGED:
        marks = own.select(pl.coalesce("near_value", "key").str.extract(r"([,;|/+&，；、])").drop_nulls().mode().sort()).collect().to_series()
        setting = f'key_separator: "{marks[0] if len(marks) else " "}"'
    elif group.cause is Cause.ROUNDING:
        setting = f"tolerance: {money(own.select(pl.col('amount').abs().max()).collect().item())}"
    return Group(group.kind, group.cause, group.findings, group.accepted, group.money, setting=setting)


def total_money(groups: Sequence[Group]) -> list[Money]:
    sums: dict[str | None, Decimal] = {}
    with localcontext(EXACT):
        for each in (each for group in groups for each in group.money):
            sums[each.currency] = sums.get(each.currency, 0) + Decimal(each.amount)
    return [Money(currency, money(amount)) for currency, amount in sums.items()]


def doubts_of(summary: Summary, tallies: Sequence[Tally], rows: pl.DataFrame) -> Iterator[Doubt]:
    """`rows` are those that weren't set aside."""
    for tally in tallies:
        yield from _fields_unseen(tally)
        yield from _where_unmatched(tally, rows)
    yield from _second_documents(tallies[1], rows)
    if len(marks := sorted(tallies[0].marks | tallies[1].marks)) > 1 and not tallies[0].side.currency:
        yield Doubt(Doubts.currency_marks(joined(marks)), DoubtCode.CURRENCY_MARKS, repr(marks))
    if not summary.matched and not summary.groups:
        yield Doubt(Doubts.nothing_compared())
    for bridge in (*summary.bridge, *summary.totals_by):
        if Decimal(bridge.unexplained):
            yield Doubt(Doubts.unexplained(bridge.unexplained, bridge.currency))


def _fields_unseen(tally: Tally) -> Iterator[Doubt]:
    """Two misspelt paths would agree on every row."""
    cells, role = tally.terms.cells(tally.side), tally.side.role
    # A side that lacks a field to total by takes its partner's values.
    excused = {tally.terms.column_of(each) for each in tally.terms.totals_by if not any(each in match.same for match in tally.terms.matches)}
    unseen = (cell.field for column, cell in cells.items() if column not in tally.seen | excused and not column.startswith("mapped"))
    for field in dict.fromkeys(unseen) if tally.staged else ():
        yield Doubt(Doubts.field_unseen(role, field), DoubtCode.FIELD_UNSEEN, f"{role} {field}")


def _where_unmatched(tally: Tally, rows: pl.DataFrame) -> Iterator[Doubt]:
    """A value that fits no row may be a new store, or a misspelling of the one whose rows were never booked."""
    side, own = tally.side, pl.col("is_source") == (tally.side is tally.terms.source)
    fits = [pl.col(f"where{index}").fill_null("").is_in(list(values)) for index, values in enumerate(side.where.values())]
    for index, (field, values) in enumerate(side.where.items()):
        if unmatched := [value for value in values if value not in tally.where_seen[field]]:
            alive = rows.filter(~pl.col("deleted"))
            alone = alive.filter(own, "in_range", ~fits[index], *fits[:index], *fits[index + 1 :]).join(alive.filter(~own), on="group", how="anti")
            for other in alone[f"where{index}"].fill_null("").unique().sort().head(_MOST_VALUES):
                said = Doubts.where_unmatched(side.role, field, joined(unmatched), other or "∅")
                yield Doubt(said, DoubtCode.WHERE_UNMATCHED, repr((side.role.value, field, unmatched, other)))


def _second_documents(target: Tally, rows: pl.DataFrame) -> Iterator[Doubt]:
    columns = {f"where{index}": field for index, field in enumerate(target.side.where)}
    if not columns:
        return
    found = rows.filter("second").group_by(*columns).agg(pl.len(), pl.col("key").min()).sort(*columns).head(_MOST_VALUES)
    for *values, count, key in found.iter_rows():
        outside = ", ".join(f"{field} = {value or '∅'}" for field, value in zip(columns.values(), values, strict=True))
        yield Doubt(Doubts.second_document(count, outside, key), DoubtCode.SECOND_DOCUMENT, outside)
