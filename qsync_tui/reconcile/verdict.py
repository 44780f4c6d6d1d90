"""The verdict, and the doubts that the rows themselves raise against a pass."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal, localcontext
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from qsync_tui.amounts import money
from qsync_tui.api.kinds import FINDINGS, GAP_CAUSES, Cause, DoubtCode, Kind, Verdict
from qsync_tui.api.reconciling import Bridge, Group, Money, Summary
from qsync_tui.display.sentences.findings import Doubts
from qsync_tui.messages import Message, joined
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.tallies import Tally

_FEW_SECONDS = 10
_MOST_VALUES = 50


class Doubt(NamedTuple):
    """With a `code`, the operator's word can settle it, for as long as its `facts` stay the same."""

    said: Message
    code: DoubtCode | None = None
    facts: str = ""


def verdict_of(groups: Sequence[Group], doubts: Sequence[Message]) -> Verdict:
    counting = {group.cause for group in groups if group.findings > group.accepted}
    return (
        Verdict.FAIL
        if counting.difference(GAP_CAUSES)
        else Verdict.INCONCLUSIVE
        if doubts or counting
        else Verdict.PASS
    )


def counted_groups(items: pl.DataFrame) -> list[Group]:
    """Those with open findings first, and of those the largest."""
    is_open = pl.col("acceptance").is_null()
    amount, groups = pl.col("amount").filter(is_open), []
    counts = (
        items.lazy()
        .filter(pl.col("kind").is_in(FINDINGS))
        .group_by("kind", "cause", "currency")
        .agg(
            findings=pl.len(),
            accepted=(~is_open).sum(),
            amount=pl.when(amount.count() > 0).then(amount.sum()),
            weight=amount.abs().cast(pl.Float64).sum(),
        )
    )
    for (kind, cause), lines in counts.sort("currency").collect().partition_by("kind", "cause", as_dict=True).items():
        group = Group(
            Kind(kind), Cause(cause), int(lines["findings"].sum()), int(lines["accepted"].sum()), money_in(lines)
        )
        groups.append(
            (group.findings == group.accepted, -lines["weight"].sum(), FINDINGS.index(group.kind), cause, group)
        )
    return [group for *_, group in sorted(groups)]


def money_in(items: pl.DataFrame) -> list[Money]:
    sums = items.select("currency", "amount").drop_nulls("amount").group_by("currency").sum().sort("currency")
    return [Money(currency, money(amount)) for currency, amount in sums.iter_rows()]


def groups_of(items: pl.DataFrame, matched: int, bridges: Sequence[Bridge]) -> list[Group]:
    # A computed field changes every row, so it is the cure only where few are right as they are.
    return [
        replace(group, setting=_computed_field(group, bridges) if group.findings > matched else None)
        if group.cause in (Cause.SCALE, Cause.SIGN)
        else _with_setting(group, items)
        for group in counted_groups(items)
    ]


def _computed_field(group: Group, bridges: Sequence[Bridge]) -> str | None:
    if group.cause is Cause.SIGN:
        return 'fields: {signed: "{{ amount|decimal * -1 }}"}'
    ratios = [
        abs(Decimal(each.source) / Decimal(each.target))
        for each in bridges
        if Decimal(each.source) * Decimal(each.target)
    ]
    power = abs(round(ratios[0].log10())) if ratios else 0
    return f'fields: {{scaled: "{{{{ amount|decimal / {10**power} }}}}"}}' if power else None


def with_acceptances(summary: Summary, items: pl.DataFrame) -> Summary:
    before = {(group.kind, group.cause): group for group in summary.groups}
    groups = [
        replace(before.get((group.kind, group.cause), group), accepted=group.accepted, money=group.money)
        for group in counted_groups(items)
    ]
    accepted = sum(group.accepted for group in groups)
    counts = {"accepted": accepted, "open": sum(group.findings for group in groups) - accepted}
    return replace(summary, groups=groups, verdict=verdict_of(groups, summary.doubts), **counts)


def _with_setting(group: Group, items: pl.DataFrame) -> Group:
    """The setting that would make a match of these findings, where they may be right bookings in another shape."""
    own = items.lazy().filter(kind=group.kind.value, cause=group.cause.value)
    setting = "match: [{within: 3d}]" if group.cause is Cause.LIKELY_PRESENT else None
    if group.cause is Cause.SPLIT:
        sides = own.select(pl.col("side").unique()).collect()["side"]
        setting = f"many: {sides[0] if len(sides) == 1 else 'both'}"
    elif group.cause is Cause.MERGED:
        marks = (
            own.select(pl.coalesce("near_value", "key").str.extract(r"([,;|/+&，；、])").drop_nulls().mode().sort())
            .collect()
            .to_series()
        )
        setting = f'key_separator: "{marks[0] if len(marks) else " "}"'
    elif group.cause is Cause.ROUNDING:
        setting = f"tolerance: {money(own.select(pl.col('amount').abs().max()).collect().item())}"
    return replace(group, setting=setting)


def added_up(amounts: Iterable[Money]) -> list[Money]:
    sums: dict[str | None, Decimal] = {}
    with localcontext(EXACT):
        for each in amounts:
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
    excused = {
        tally.terms.column_of(each)
        for each in tally.terms.totals_by
        if not any(each in match.same for match in tally.terms.matches)
    }
    unseen = (
        cell.field
        for column, cell in cells.items()
        if column not in tally.seen | excused and not column.startswith("mapped")
    )
    for field in dict.fromkeys(unseen) if tally.staged else ():
        yield Doubt(Doubts.field_unseen(role, field), DoubtCode.FIELD_UNSEEN, f"{role} {field}")


def _where_unmatched(tally: Tally, rows: pl.DataFrame) -> Iterator[Doubt]:
    """A value that fits no row may be a new store, or a misspelling of the one whose rows were never booked."""
    side, own = tally.side, pl.col("is_source") == (tally.side is tally.terms.source)
    fits = [
        pl.col(f"where{index}").fill_null("").is_in(list(values)) for index, values in enumerate(side.where.values())
    ]
    for index, (field, values) in enumerate(side.where.items()):
        if unmatched := [value for value in values if value not in tally.where_seen[field]]:
            alive = rows.filter(~pl.col("deleted"))
            alone = alive.filter(own, "in_range", ~fits[index], *fits[:index], *fits[index + 1 :]).join(
                alive.filter(~own), on="group", how="anti"
            )
            for other in alone[f"where{index}"].fill_null("").unique().sort().head(_MOST_VALUES):
                said = Doubts.where_unmatched(side.role, field, joined(unmatched), other or "∅")
                yield Doubt(said, DoubtCode.WHERE_UNMATCHED, repr((side.role.value, field, unmatched, other)))


def _second_documents(target: Tally, rows: pl.DataFrame) -> Iterator[Doubt]:
    columns = {f"where{index}": field for index, field in enumerate(target.side.where)}
    if not columns:
        return
    keys = pl.col("key").sort().head(_FEW_SECONDS)
    found = rows.filter("second").group_by(*columns).agg(pl.len(), keys).sort(*columns).head(_MOST_VALUES)
    for *values, count, named in found.iter_rows():
        outside = ", ".join(f"{field} = {value or '∅'}" for field, value in zip(columns.values(), values, strict=True))
        # The operator's word on a few is about those keys. On many, it is about a second book.
        facts = repr((outside, named)) if count <= min(_FEW_SECONDS, target.rows // 2) else outside
        yield Doubt(Doubts.second_document(count, outside, named[0]), DoubtCode.SECOND_DOCUMENT, facts)
