"""The bridge from the source's total to the target's. Totals come from the tallies, lines from the judge."""

from collections import defaultdict
from datetime import tzinfo
from decimal import Context, Decimal, localcontext
from typing import Any

import polars as pl

from qsync_tui.api.kinds import Kind
from qsync_tui.api.reconciliation_calls import Bridge, BridgeLine, DayTotal
from qsync_tui.grammars.amounts import money
from qsync_tui.grammars.times import show_time
from qsync_tui.reconcile.judging.finding_lines import named
from qsync_tui.reconcile.judging.groups import Judged
from qsync_tui.reconcile.judging.parts import SIGNED, in_a_group_with, places_among
from qsync_tui.reconcile.tallies import Tally
from qsync_tui.reconcile.terms import Terms

EXACT = Context(prec=60)  # the default would round at 28 digits
_SOURCE = pl.col("is_source")
_NEEDED = ("group", "part", "is_source", "in_range", "currency", "amount", "line")


def _lines(rows: pl.DataFrame, *by: str) -> pl.DataFrame:
    """A finding's line has all of its rows. `timing` takes back those that the range leaves out of the totals."""
    posted = rows.drop_nulls("line").select("group", "part", "currency", *by, "line", amount=SIGNED)
    outside = rows.filter(~pl.col("in_range")).select(
        "group", "part", "currency", *by, line=named(Kind.TIMING), amount=-SIGNED
    )
    each = pl.col("group").cast(pl.Int64) * 8 + pl.col("part").fill_null(0)
    return (
        pl.concat([posted, outside])
        .group_by("currency", *by, "line")
        .agg(each.n_unique().alias("rows"), pl.col("amount").sum())
    )


def _bridges(source: pl.DataFrame, target: pl.DataFrame, lines: pl.DataFrame, field: str | None = None) -> list[Bridge]:
    """Each frame begins with `currency`, then the field's value if there is one."""
    width = 2 if field else 1
    totals: defaultdict[tuple[Any, ...], list[Decimal]] = defaultdict(lambda: [Decimal(0), Decimal(0)])
    steps: defaultdict[tuple[Any, ...], list[tuple[Kind, int, Decimal]]] = defaultdict(list)
    for index, sums in enumerate((source, target)):
        for row in sums.filter(pl.col("rows") != 0).iter_rows():
            totals[row[:width]][index] = row[-1]
    for row in lines.iter_rows():
        steps[row[:width]].append((Kind(row[-3]), row[-2], row[-1]))
    places = sorted({*totals, *steps}, key=lambda each: [part or "" for part in reversed(each)])
    return [_bridge(place, totals[place], steps[place], field) for place in places]


def _bridge(
    place: tuple[Any, ...], totals: list[Decimal], steps: list[tuple[Kind, int, Decimal]], field: str | None
) -> Bridge:
    ours, theirs = totals
    in_order = sorted(steps, key=lambda step: list(Kind).index(step[0]))
    with localcontext(EXACT):
        lines = [BridgeLine(kind, rows, money(amount)) for kind, rows, amount in in_order]
        unexplained = ours - sum(amount for *_, amount in steps) - theirs
        value = place[-1] if field else None
        return Bridge(place[0], money(ours), money(theirs), lines, money(unexplained), field, value)


def bridges(judged: Judged, tallies: list[Tally]) -> list[Bridge]:
    return _bridges(tallies[0].sums(), tallies[1].sums(), _lines(judged.rows))


def bridges_by(judged: Judged, tallies: list[Tally], terms: Terms) -> list[Bridge]:
    """A row that lacks the field takes its partner's value, so the totals by value are those of the pairs set aside,
    which are the same on both sides, and of the other rows."""
    found = []
    for fields in terms.totals_by:
        column = terms.column_of(fields)
        rows = _with_partners_value(judged.rows.select(*_NEEDED, column), column)
        set_aside = [tallies[0].sums(column), _summed(judged.rows.select(*_NEEDED, column).filter(_SOURCE), column, -1)]
        totals = (pl.concat([*set_aside, _summed(rows.filter(own), column)]) for own in (_SOURCE, ~_SOURCE))
        source, target = (each.group_by("currency", column).agg(pl.col("rows", "amount").sum()) for each in totals)
        found += _bridges(source, target, _lines(rows, column), fields[0])
    return found


def _with_partners_value(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """A match whose rows have different values has `moved` its money from one to another."""
    value = pl.col(column)
    of_a_partner = rows[column].gather(places_among(rows["group"], rows["group"]))
    is_alike = rows.select(~in_a_group_with(rows[column].ne_missing(of_a_partner))).to_series()
    matched = pl.col("line").is_null() | (pl.col("line") == Kind.TOLERANCE.value)
    moved = matched & (value.drop_nulls().n_unique().over("group") > 1)
    others = rows.filter(~is_alike).with_columns(
        pl.coalesce(value, pl.when(_SOURCE).then(value).min().over("group"), value.min().over("group")),
        line=pl.when(moved).then(named(Kind.MOVED)).otherwise("line"),
    )
    return pl.concat([rows.filter(is_alike), others]) if len(others) else rows


def _summed(rows: pl.DataFrame, column: str, sign: int = 1) -> pl.DataFrame:
    amount = pl.col("amount").sum()
    return (
        rows.filter("in_range")
        .group_by("currency", column)
        .agg(rows=pl.len().cast(pl.Int64) * sign, amount=amount if sign > 0 else -amount)
    )


def day_totals(tallies: list[Tally], terms: Terms, zone: tzinfo) -> list[DayTotal]:
    sides = [tally.sums("time") for tally in tallies]
    # Beside a side that has no times, every day would show its whole amount as a difference.
    dated = all(sums["time"].count() or sums.is_empty() for sums in sides)
    days: defaultdict[tuple[str | None, str | None], list[Any]] = defaultdict(lambda: [0, 0, Decimal(0), Decimal(0)])
    with localcontext(EXACT):
        for index, sums in enumerate(sides):
            for currency, quarter, rows, amount in sums.iter_rows():
                day = days[show_time(quarter, zone, "%Y-%m-%d") if dated and quarter is not None else None, currency]
                day[index] += rows
                day[index + 2] += amount
        in_order = sorted(days, key=lambda place: [part or "~" for part in place])
        return [_day_total(place, days[place], terms) for place in in_order]


def _day_total(place: tuple[str | None, str | None], sums: list[Any], terms: Terms) -> DayTotal:
    rows, documents, sent, booked = sums
    amounts = (money(each) if terms.has_amounts else None for each in (sent, booked, sent - booked))
    return DayTotal(*place, rows, documents, *amounts)
