"""The verdict, and the groups of findings that it rests on."""

from collections.abc import Iterable, Sequence
from decimal import Decimal, localcontext
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from qsync_tui.api.kinds import FINDINGS, GAP_CAUSES, Cause, DoubtCode, DoubtKind, Kind, Verdict
from qsync_tui.api.reconciliation_calls import Group, Money, Summary
from qsync_tui.grammars.amounts import money
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.numbers import size_of
from qsync_tui.wording.messages import Message


class Doubt(NamedTuple):
    """It says which command settles it, or else has a `code`: the operator's word then does, while its `facts` hold."""

    said: Message
    code: DoubtCode | None = None
    facts: str = ""
    reread: str | None = None  # a strategy, where reading it again is that command
    kind: DoubtKind = DoubtKind.OTHER


def verdict_of(groups: Sequence[Group], doubts: Sequence[Message]) -> Verdict:
    counting = {group.cause for group in groups if group.findings > group.accepted}
    if counting.difference(GAP_CAUSES):
        return Verdict.FAIL
    return Verdict.INCONCLUSIVE if doubts or counting else Verdict.PASS


def worst_of(verdicts: Sequence[Verdict]) -> Verdict:
    return next(each for each in (Verdict.FAIL, Verdict.INCONCLUSIVE, Verdict.PASS) if each in verdicts)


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
            weight=size_of(amount).sum(),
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


def with_acceptances(summary: Summary, items: pl.DataFrame) -> Summary:
    before = {(group.kind, group.cause): group for group in summary.groups}
    groups = [
        replace(before.get((group.kind, group.cause), group), accepted=group.accepted, money=group.money)
        for group in counted_groups(items)
    ]
    accepted = sum(group.accepted for group in groups)
    counts = {"accepted": accepted, "open": sum(group.findings for group in groups) - accepted}
    carrying = [each.id for each in summary.acceptances if each.until]
    carried = money_in(items.filter(pl.col("acceptance").is_in(carrying))) if carrying else []
    return replace(summary, groups=groups, verdict=verdict_of(groups, summary.doubts), carried=carried, **counts)


def added_up(amounts: Iterable[Money]) -> list[Money]:
    sums: dict[str | None, Decimal] = {}
    with localcontext(EXACT):
        for each in amounts:
            sums[each.currency] = sums.get(each.currency, 0) + Decimal(each.amount)
    return [Money(currency, money(amount)) for currency, amount in sums.items()]
