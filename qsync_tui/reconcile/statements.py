"""The statement (余额调节表): from each side's balance, by what only the other side had, to one adjusted balance.

                                source (bank)   target (books)
balance at the range's end      1,300.00        900.00
a receipt not yet booked                        +200.00    it is open in the source
a cheque not yet cashed         -200.00                    it is open in the target
adjusted                        1,100.00        1,100.00
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal, localcontext
from typing import NamedTuple

import polars as pl

from qsync_tui.api.kinds import Cause, Kind, Role
from qsync_tui.api.reconciliation_calls import OpenClass, OpenItem, Statement
from qsync_tui.basics import limits
from qsync_tui.grammars.amounts import money
from qsync_tui.grammars.times import DAY, local, moment
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.judging.causes import side_of
from qsync_tui.reconcile.judging.parts import AMOUNT, SIGNED, SOURCE, Part, in_groups_of, is_in
from qsync_tui.reconcile.terms import Terms

_GROUP = ("group", "part", "currency")
_OUTSIDE = pl.col("line").eq_missing(Kind.OUT_OF_SCOPE.value)


class Account(NamedTuple):
    """Those of one side that have rows in scope, taken together."""

    balances: dict[str | None, Decimal]  # at the range's end, by currency
    hashes: pl.Series  # of their rows
    undated: pl.Series  # of those that move the balance, and may lie on either side of the end


def statements(rows: pl.DataFrame, accounts: Sequence[Account], end: int, terms: Terms) -> list[Statement]:
    """`rows` are the judge's, for all of the time up to `end`."""
    items = _open_items(_counted(rows, accounts), terms)
    currencies = sorted({*accounts[0].balances, *accounts[1].balances}, key=lambda each: each or "")
    by_currency = items.partition_by("currency", as_dict=True)
    found = []
    for currency in currencies:
        balances = [each.balances.get(currency, Decimal(0)) for each in accounts]
        found.append(_statement(currency, balances, by_currency.get((currency,), items.clear()), end, terms))
    return found


def _counted(rows: pl.DataFrame, accounts: Sequence[Account]) -> pl.DataFrame:
    """A row that is out of scope still moves its account's balance."""
    ours, theirs = (pl.col("hash").is_in(each.hashes.implode()) for each in accounts)
    in_account = pl.when(SOURCE).then(ours).otherwise(theirs)
    return rows.filter("in_range", pl.col("is_fee").is_null(), AMOUNT != 0).filter(~_OUTSIDE | in_account)


def _open_items(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """Rows with no partner yet are open one by one, and a pair that differs by its difference."""
    about = [pl.col(terms.column_of(fields)) for fields in terms.shared] or [pl.lit(None, pl.String)]
    is_void = is_in(Part.CANCELLED) | _OUTSIDE
    sums = rows.select(*_GROUP, SIGNED.alias("difference"), sources=SOURCE, documents=~SOURCE).group_by(_GROUP).sum()
    is_settled = (pl.col("difference") == 0) & (pl.col("sources") > 0) & (pl.col("documents") > 0)
    rows = rows.filter(in_groups_of(sums.filter(~is_settled)))
    groups = rows.group_by(_GROUP).agg(
        difference=SIGNED.sum(),
        both_sides=SOURCE.min() != SOURCE.max(),
        is_void=is_void.any(),
        single=pl.coalesce("key", "id").filter(SOURCE.is_unique()).min(),
        source_is_larger=AMOUNT.filter(SOURCE).sum().abs() >= AMOUNT.filter(~SOURCE).sum().abs(),
    )
    groups = groups.filter((pl.col("difference") != 0) | ~(pl.col("both_sides") | pl.col("is_void")))
    rows = rows.join(groups, on=_GROUP, nulls_equal=True)
    rows = rows.with_columns(key=pl.coalesce("key", "id"), about=pl.concat_str(about, separator=" ", ignore_nulls=True))

    alone = rows.filter(~pl.col("both_sides"))
    # `skip_zero` leaves out a day's rows that come to nothing.
    alone = alone.filter(
        ~_OUTSIDE | (AMOUNT.sum().over("is_source", "currency", "about", _OUTSIDE, pl.col("time") // DAY) != 0)
    )
    differing = (
        rows.filter("both_sides", SOURCE == pl.col("source_is_larger")).sort("time", "id").unique(_GROUP, keep="first")
    )
    differing = differing.with_columns(
        key=pl.coalesce("single", "key"), amount=pl.when(SOURCE).then("difference").otherwise(-pl.col("difference"))
    )
    fee = pl.when(pl.col("how") == Cause.BY_TOTAL.value).then(pl.lit(Kind.FEE.value))
    kind = pl.coalesce("line", pl.when("both_sides").then(fee), pl.lit(Kind.TIMING.value))
    items = pl.concat([alone, differing]).select(
        side_of(SOURCE).alias("side"), "key", "time", "amount", "currency", "about", kind=kind
    )
    return items.sort("time", "side", "key", "amount")


def _statement(currency: str | None, balances: list[Decimal], items: pl.DataFrame, end: int, terms: Terms) -> Statement:
    with localcontext(EXACT):
        classes = list(_classes(items))
        only_in = {role: sum(Decimal(each.amount) for each in classes if each.side is role) for role in Role}
        source, target = balances[0] + only_in[Role.TARGET], balances[1] + only_in[Role.SOURCE]
        difference = source - target
    is_listed = AMOUNT.abs().cast(pl.Float64).rank("ordinal", descending=True) <= limits.OPEN_ITEMS
    listed = [
        OpenItem(Role(side), key, moment(time, terms.zone), money(amount), age_of(time, end), Kind(kind), about)
        for side, key, time, amount, _, about, kind in items.filter(is_listed).iter_rows()
    ]
    return Statement(
        currency=currency,
        as_at=local(end, terms.zone),
        source_balance=money(balances[0]),
        target_balance=money(balances[1]),
        open=listed,
        classes=classes,
        source_adjusted=money(source),
        target_adjusted=money(target),
        difference=money(difference),
    )


def _classes(items: pl.DataFrame) -> Iterator[OpenClass]:
    for role in Role:
        for received in (True, False):
            amounts = items.filter((AMOUNT > 0) == received, side=role.value)["amount"]
            yield OpenClass(role, received, len(amounts), money(Decimal(amounts.sum())))


def age_of(time: int | None, end: int) -> int | None:
    """In whole days, on the range's last day."""
    return None if time is None else max(end - 1 - time, 0) // DAY
