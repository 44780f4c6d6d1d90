"""The one judge: pair the rows, judge the groups, tie out the totals. No step runs Python for a row or a finding."""

from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from decimal import Decimal
from pathlib import Path

import polars as pl

from qsync_tui.api.kinds import FINDINGS, Kind, Role
from qsync_tui.api.reconciling import SideSummary, Summary
from qsync_tui.reconcile import bridge, verdict
from qsync_tui.reconcile.judging.groups import judge_groups, worth_keeping
from qsync_tui.reconcile.pairing import by_rule, links
from qsync_tui.reconcile.pairing.exact import Books
from qsync_tui.reconcile.tallies import Tally, TooLarge
from qsync_tui.reconcile.terms import Terms


@dataclass
class Result:
    terms: Terms
    items: pl.DataFrame  # the findings, largest first, then the other lines
    summary: Summary  # its verdict knows of no doubt and no acceptance yet
    doubts: list[verdict.Doubt]
    tallies: list[Tally]
    strays: pl.Series  # the hashes of the rows that are dated outside the range, and belong to a row inside it

    @property
    def findings(self) -> pl.DataFrame:
        return self.items.filter(pl.col("kind").is_in(FINDINGS))


def judge(terms: Terms, name: str, as_of: datetime, zone: tzinfo, scratch: Path | None = None) -> Result:
    with Books(terms, scratch) as books:
        try:
            rows = by_rule.paired(links.grouped(books, books.read()), terms)
        except TooLarge:
            ceiling = Decimal(int(min(tally.ceiling() for tally in books.tallies)))
            return judge(replace(terms, ceiling=ceiling), name, as_of, zone, scratch)
    judged, tallies = judge_groups(rows, terms), books.tallies
    looked_at = rows.filter("is_source", "in_scope", "in_range", ~pl.col("deleted")).height - rows["brought_in"].sum()
    set_aside = tallies[0].rows - int(looked_at)
    items = worth_keeping(judged.items).with_columns(
        id=pl.struct("kind", "key", "side").hash(), acceptance=pl.lit(None, pl.Int64)
    )
    sides = [
        SideSummary(
            tally.side.name, "+".join(tally.side.key), tally.rows, tally.absent, surplus, surplus / (tally.rows or 1)
        )
        for tally, surplus in zip(tallies, map(judged.surplus.__getitem__, Role), strict=True)
    ]
    matched, bridges = set_aside + judged.matched, bridge.bridges(judged, tallies) if terms.has_amounts else []
    groups = verdict.groups_of(items, matched, bridges)
    summary = Summary(
        name=name,
        verdict=verdict.verdict_of(groups, []),
        as_of=as_of,
        source=sides[0],
        target=sides[1],
        compared=terms.compared,
        matched=matched,
        matched_by_rule=judged.matched_by_rule,
        pending=items.filter(kind=Kind.PENDING.value).height,
        out_of_scope=sum(tally.out_of_scope for tally in tallies),
        open=sum(group.findings for group in groups),
        groups=groups,
        bridge=bridges,
        totals_by=bridge.bridges_by(judged, tallies, terms),
        days=bridge.day_totals(tallies, terms, zone) if terms.by_day else [],
    )
    return Result(
        terms,
        items,
        summary,
        list(verdict.doubts_of(summary, tallies, rows)),
        tallies,
        judged.rows.filter(~pl.col("in_range"))["hash"],
    )
