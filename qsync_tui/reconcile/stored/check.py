"""One run of a reconciliation over the staged rows, kept as a snapshot."""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from qsync_tui.config.model import Config, Subject
from qsync_tui.pull.context import Context
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.restage import restage
from qsync_tui.pull.state import digest, load_state, scope_of, staging_of
from qsync_tui.reconcile.compare import Compared, compare, summarize
from qsync_tui.reconcile.horizon import Arrival, Horizon, horizon_of
from qsync_tui.reconcile.shared import add_shared_traits
from qsync_tui.reconcile.sides import pair_of
from qsync_tui.reconcile.totals import daily_totals
from qsync_tui.spans import Span
from qsync_tui.store.database import Cursor
from qsync_tui.text import counted
from qsync_tui.times import iso, show_span

_MOST_DOUBTS = 5
_PERHAPS_THERE = ("intent", "unknown", "acknowledged", "confirmed")


@dataclass(frozen=True)
class Scope:
    start: int | None = None
    end: int | None = None

    @property
    def ranged(self) -> bool:
        return self.start is not None or self.end is not None


@dataclass
class Examined:
    result: Compared
    horizon: Horizon
    coverages: tuple[Coverage, Coverage]
    half_delivered: int


def examine(cursor: Cursor, config: Config, name: str, scope: Scope, now: int, near_to: str | None = None) -> Examined:
    """The findings as they stand, with their acceptances. Nothing is saved."""
    settings = config.reconciliation(name)
    source, target = (load_state(cursor, config, side.strategy).coverage for side in (settings.source, settings.target))
    horizon = horizon_of(Arrival(settings, config.zone), source, target, scope.start, scope.end, now)
    if read_at := cursor.value("ledger/furthest_read", strategy=settings.source.strategy):
        horizon = replace(horizon, source_read_at=read_at)
    unfinished = cursor.rows("outbox/latest", target=settings.target.strategy, unfinished=True, keys=None)
    refusals = {row["key"]: row["detail"] for row in unfinished if row["event"] == "refused"}
    result = compare(cursor, pair_of(config, name, horizon.picked), horizon, refusals, near_to)
    schema = {"facts": pl.UInt64, "acceptance": pl.Int64}
    accepted = pl.DataFrame(list(cursor.stream("findings/accepted", name=name)), schema, orient="row")
    result.findings = result.findings.join(accepted, on="facts", how="left", maintain_order="left")
    batched = [row for row in unfinished if row["steps"] > 1 and row["event"] != "unseen"]
    half_delivered = sum(row["step"] > 0 or row["event"] in _PERHAPS_THERE for row in batched)
    return Examined(result, horizon, (source, target), half_delivered)


def basis_of(cursor: Cursor, config: Config, name: str) -> str:
    """Changes whenever the findings could."""
    settings = config.reconciliation(name)
    sides = {"source": settings.source.strategy, "target": settings.target.strategy}
    stored = next(cursor.stream("findings/basis", name=name, **sides))
    strategies = [(scope_of(config, s), staging_of(config, s), config.start_of(s)) for s in sides.values()]
    releases = [delivery.only for delivery in config.deliveries_of(name).values()]
    mapped = [(field, dict(config.mappings[table])) for field, table in config.mapped_fields[sides["source"]]]
    return digest(stored, repr(settings), strategies, releases, mapped, config.zone.key)


async def reconcile(context: Context, name: str, scope: Scope, *, totals: bool = False) -> dict[str, Any]:
    """A run that someone asked for, kept in the ledger."""
    async with context.turns.locks["check", name], context.run(Subject("reconciliation", name), "reconcile") as run:
        summary = await asyncio.to_thread(run_check, context, name, scope, totals=totals)
        changes = f"{summary['open']:,} open, {summary['new']:,} new, {summary['cleared']:,} cleared"
        run.outcome |= {"status": summary["verdict"], "message": f"{summary['matched']:,} matched, {changes}"}
    return summary


async def refresh(context: Context, name: str) -> dict[str, Any]:
    """The check without a range, recomputed only if anything it rests on has changed."""

    def current() -> dict[str, Any]:
        with context.database.read() as cursor:
            latest = latest_check(cursor, name, ranged=False)
            if latest and latest["basis"] == basis_of(cursor, context.config, name):
                return latest
        return run_check(context, name, Scope(), automatic=True)

    async with context.turns.locks["check", name]:
        return await asyncio.to_thread(current)


async def open_findings(context: Context, name: str) -> set[tuple[Any, ...]]:
    def read(check: int) -> set[tuple[Any, ...]]:
        with context.database.read() as cursor:
            return set(cursor.stream("findings/open", check=check))

    return await asyncio.to_thread(read, (await refresh(context, name))["id"])


def run_check(
    context: Context, name: str, scope: Scope, *, automatic: bool = False, totals: bool = False
) -> dict[str, Any]:
    """Returns the summary. An `automatic` run only keeps a screen current."""
    config, now = context.config, context.clock.now()
    for side in (config.reconciliation(name).source, config.reconciliation(name).target):
        restage(context, side.strategy)
    with context.database.cursor() as cursor:
        with cursor.transaction():
            basis = basis_of(cursor, config, name)
            examined = examine(cursor, config, name, scope, now)
            summary: dict[str, Any] = {
                "name": name,
                "as_of": iso(now, config.zone),
                "made_at": now,
                "by": context.actor,
            }
            summary |= _summary(cursor, config, name, examined)
            if totals:
                summary["totals"] = daily_totals(cursor, examined.result.examiner.pair, config.zone)
        findings = examined.result.findings
        with cursor.writing():
            summary["id"] = cursor.next_id()
            summary["picked"] = examined.horizon.picked
            before = _check_before(cursor, name, examined.horizon.picked, automatic)
            summary["since"] = before and before["as_of"]
            cursor.register("found", findings.with_row_index("position"))
            ids = {"check": summary["id"], "previous": before["id"] if before else 0}
            summary |= cursor.row("findings/save", **ids, **examined.horizon.picked._asdict(), automatic=automatic)
            line = {"id": summary["id"], "reconciliation": name, "made_at": now, "ranged": scope.ranged}
            cursor.insert(
                "checks",
                line | {"automatic": automatic, "actor": context.actor, "basis": basis, "summary": json.dumps(summary)},
            )
            cursor.run("findings/prune", name=name)
    return summary


def _check_before(cursor: Cursor, name: str, picked: Span, automatic: bool) -> dict[str, Any] | None:
    """The latest that looked at all of this range, if any: beside a narrower one, old findings would seem new."""
    kept = [json.loads(text) for (text,) in cursor.stream("findings/kept", name=name, automatic=automatic)]
    covering = [each for each in kept if not picked.without([Span(*each["picked"])])]
    return next(iter(covering or kept), None)


def latest_check(
    cursor: Cursor, name: str, *, ranged: bool | None = None, by_hand: bool = False
) -> dict[str, Any] | None:
    row = cursor.row("findings/latest", name=name, ranged=ranged, by_hand=by_hand)
    return json.loads(row["summary"]) | {"basis": row["basis"]} if row else None


def _summary(cursor: Cursor, config: Config, name: str, examined: Examined) -> dict[str, Any]:
    settings, zone, horizon, result = config.reconciliation(name), config.zone, examined.horizon, examined.result
    needs = zip(
        (settings.source, settings.target), examined.coverages, (horizon.vouched, horizon.target_needed), strict=True
    )
    doubts, coverage, acceptances = [], [], set(result.findings["acceptance"].drop_nulls())
    for side, known, needed in needs:
        stretches = known.over(needed)
        if not known.stretches:
            doubts.append(f"{side.strategy} has never been pulled")
        else:
            short = [stretch for stretch in stretches if stretch.status not in ("complete", "accepted")]
            doubts += [
                f"{side.strategy} {show_span(gap.span, zone)}: {gap.reason or 'not over yet'}"
                for gap in short[:_MOST_DOUBTS]
            ]
            doubts += [f"{side.strategy}: {len(short) - _MOST_DOUBTS} more gaps"] if len(short) > _MOST_DOUBTS else []
        acceptances |= {stretch.acceptance for stretch in stretches if stretch.acceptance}
        coverage.append(
            [
                {"from": iso(each.start, zone), "to": iso(each.end, zone), "status": each.status, "reason": each.reason}
                for each in stretches
            ]
        )
    if horizon.vouched.empty and not doubts:
        doubts.append("the two sides have no stretch of time in common that both have been read for")
    if examined.half_delivered:
        doubts.append(f"{counted(examined.half_delivered, 'document')} in the target still lack detail rows")
    summary = summarize(cursor, result, doubts)
    summary["source"]["coverage"], summary["target"]["coverage"] = coverage
    vouched = Span(horizon.vouched.start, max(horizon.vouched))
    add_shared_traits(cursor, result.examiner.pair, result.findings, summary["groups"], vouched, zone)
    summary["acceptances"] = [
        row | {"made_at": iso(row["made_at"], zone)}
        for row in cursor.rows("findings/acceptances", ids=sorted(acceptances))
    ]
    return summary | {"from": iso(vouched.start or None, zone), "to": iso(vouched.end, zone), "span": vouched}
