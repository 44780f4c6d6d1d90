"""The one judge: pair the rows, judge the groups, tie out the totals. No step runs Python for a row or a finding."""

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace as replace_fields

from qsync_tui.api.kinds import BY_RULES, FINDINGS, Kind, Role
from qsync_tui.api.reconciliation_calls import SideSummary, Summary
from qsync_tui.grammars.times import DAY
from qsync_tui.reconcile import bridge, verdict
from qsync_tui.reconcile.judging.companions import documents_beside
from qsync_tui.reconcile.judging.groups import Judged, worth_keeping
from qsync_tui.reconcile.judging.parts import places_among
from qsync_tui.reconcile.judging.slices import judge_in_slices
from qsync_tui.reconcile.judging.suspects import suspects
from qsync_tui.reconcile.pairing import links, rule_pairs, scopes
from qsync_tui.reconcile.pairing.exact_keys import LISTED, Books
from qsync_tui.reconcile.questions import ASKED_ABOUT, doubts_of
from qsync_tui.reconcile.scope_totals import in_scope_totals
from qsync_tui.reconcile.tallies import Tally, TooLarge
from qsync_tui.reconcile.terms import Terms

_COUNTED = pl.col("in_scope") & pl.col("in_range") & ~pl.col("deleted")
_SMALL_GROUP = 100


@dataclass
class Result:
    terms: Terms
    items: pl.DataFrame  # the findings, largest first, then the other lines
    summary: Summary  # its verdict knows of no doubt and no acceptance yet
    doubts: list[verdict.Doubt]
    tallies: list[Tally]
    strays: pl.DataFrame  # the rows that are dated outside the range, and belong to a row inside it
    posted: pl.DataFrame  # each row that wasn't set aside, with its line of the bridge
    suspects: pl.DataFrame | None = None  # where the terms say that rows are delivered
    rows: pl.DataFrame | None = None  # where the terms ask for them; those that a rule paired have their `pair`

    @property
    def findings(self) -> pl.DataFrame:
        return self.items.filter(pl.col("kind").is_in(FINDINGS))


class _Paired(NamedTuple):
    books: Books
    rows: pl.DataFrame  # those that weren't set aside, in their groups
    beside: pl.DataFrame
    looked_at: pl.DataFrame  # the same rows, with the scope that each had before its partners were known


def _paired(terms: Terms, scratch: Path | None) -> _Paired:
    with Books(terms, scratch) as books:
        try:
            rows = books.read()
        except TooLarge:
            ceiling = Decimal(int(min(tally.ceiling() for tally in books.tallies)))
            return _paired(replace(terms, ceiling=ceiling), scratch)
        terms = books.terms  # with what reading has shown of how each side writes its dates
        rows = links.grouped(books, rows)
        rows = rule_pairs.paired(rows, terms)
        looked_at = rows.select("is_source", "in_scope", "in_range", "deleted", "currency", "amount")
        rows = scopes.without_zeros(scopes.scoped(links.by_currency(rows, terms), terms), terms)
        return _Paired(books, rows, documents_beside(books, rows), looked_at)


def _counted(rows: pl.DataFrame) -> int:
    return int(rows.select((pl.col("is_source") & _COUNTED).sum()).item())


def judge(terms: Terms, name: str, as_of: datetime, zone: tzinfo, scratch: Path | None = None) -> Result:
    books, rows, beside, looked_at = _paired(terms, scratch)
    terms = books.terms
    judged = judge_in_slices(rows, beside.filter("companion")["row"], terms)
    lines = worth_keeping(judged.items).with_columns(
        id=pl.struct("kind", "key", "side", "currency").hash(), acceptance=pl.lit(None, pl.Int64)
    )
    items = lines.drop("group", "part")

    strays = rows.filter(~pl.col("in_range"), ~pl.col("deleted"))
    strays = strays.filter(places_among(strays["group"], judged.rows["group"]).is_not_null())
    suspected = suspects(rows, judged, beside, lines, terms) if terms.delivers else None
    listed = _all_rows(books, rows, strays) if terms.lists_rows else None
    rows = rows.select(ASKED_ABOUT)  # which makes room for the bridges

    summary = _summary(name, as_of, items, judged, books.tallies, set_aside=books.tallies[0].rows - _counted(looked_at))
    summary = replace_fields(
        summary,
        out_of_scope=summary.out_of_scope + max(_counted(looked_at) - _counted(rows), 0),
        in_scope=in_scope_totals(summary.bridge, books.tallies[0], looked_at, judged.rows),
        days=bridge.day_totals(books.tallies, terms, zone) if terms.by_day else [],
    )
    doubts = list(doubts_of(summary, books.tallies, rows, beside, judged.rates_in_doubt))
    return Result(terms, items, summary, doubts, books.tallies, strays, judged.rows, suspected, listed)


def _summary(
    name: str, as_of: datetime, items: pl.DataFrame, judged: Judged, tallies: list[Tally], set_aside: int
) -> Summary:
    terms, matched = tallies[0].terms, set_aside + judged.matched
    bridges = bridge.bridges(judged, tallies) if terms.has_amounts else []
    groups = verdict.counted_groups(items)
    return Summary(
        name=name,
        verdict=verdict.verdict_of(groups, []),
        as_of=as_of,
        source=_side_summary(tallies[0], judged.surplus[Role.SOURCE]),
        target=_side_summary(tallies[1], judged.surplus[Role.TARGET]),
        compared=terms.compared,
        matched=matched,
        matched_by_rule=judged.matched_by_rule,
        pending=items.filter(kind=Kind.PENDING.value).height,
        out_of_scope=sum(tally.out_of_scope for tally in tallies),
        open=sum(group.findings for group in groups),
        groups=groups,
        bridge=bridges,
        totals_by=bridge.bridges_by(judged, tallies, terms),
    )


def _side_summary(tally: Tally, surplus: int) -> SideSummary:
    rate = surplus / (tally.rows or 1)
    return SideSummary(
        tally.side.name, "+".join(tally.side.key), tally.rows, tally.absent, surplus, rate, label=tally.side.label
    )


def _all_rows(books: Books, rows: pl.DataFrame, strays: pl.DataFrame) -> pl.DataFrame:
    """The live rows of the range, and their partners outside it."""
    # A large total is left to its rule, unless later rows could reach it. No other is likely to equal it.
    reach = max((match.within or DAY for match in books.terms.matches), default=0) + DAY
    is_exposed = (pl.len() <= _SMALL_GROUP) | (pl.col("time").max() >= books.terms.reach.picked.end - 2 * reach)
    by_rule = rows.filter(pl.col("how").is_in(BY_RULES)).filter(is_exposed.over("group"))
    by_rule = by_rule.select("is_source", "hash", "how", "fee", pair=pl.col("group").cast(pl.Int64))
    listed = pl.concat([*books.in_range, strays.filter(~pl.col("absent"))[LISTED]])
    return listed.join(by_rule.unique(["is_source", "hash"]), on=["is_source", "hash"], how="left")
