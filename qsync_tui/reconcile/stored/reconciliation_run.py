"""Running a reconciliation: because someone asked, or to keep the standing findings current."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from qsync_tui.api.kinds import Entry, RunStatus, Trigger
from qsync_tui.api.pull_calls import Effect
from qsync_tui.config.model import Subject
from qsync_tui.context import Context
from qsync_tui.pull.window_runner import Outcome
from qsync_tui.reconcile.filters import IS_FINDING
from qsync_tui.reconcile.pipeline import Result
from qsync_tui.reconcile.stored import rereads
from qsync_tui.reconcile.stored.judgement import Examined, Scope, basis_of, examine, strategies_of
from qsync_tui.reconcile.stored.old_bookings import look_back
from qsync_tui.reconcile.stored.run_record import save
from qsync_tui.reconcile.stored.snapshots import Snapshot, list_of, standing
from qsync_tui.reconcile.verdict import Doubt
from qsync_tui.wording.sentences.finding_sentences import Doubts
from qsync_tui.wording.sentences.reconciliation_sentences import Check


@dataclass(frozen=True)
class Checked:
    snapshot: Snapshot
    pulls: Sequence[Outcome] = ()
    rows: pl.DataFrame | None = None  # of the range, where they were asked for
    to_reread: Sequence[str] = ()  # the strategies of which another read would settle a doubt


async def reconcile(
    context: Context,
    name: str,
    scope: Scope,
    *,
    reread: rereads.Spans | None = None,
    by_day: bool = False,
    lists_rows: bool = False,
) -> Checked:
    """A run that is kept in the ledger."""
    pulls = await rereads.reread(context, name, reread) if reread else []
    async with (
        context.turns.locks["check", name],
        context.run(Subject(Entry.RECONCILIATION, name), Trigger.RECONCILE) as run,
    ):
        examined = await _examine(context, name, scope, by_day, lists_rows)
        if reread and (more := await _read_partners(context, name, reread, examined.result)):
            pulls += more
            examined = await _examine(context, name, scope, by_day, lists_rows)
        doubts = examined.result.doubts
        _add_failed_rereads(doubts, pulls)
        snapshot = await asyncio.to_thread(save, context, examined)
        summary = snapshot.summary
        run.status = RunStatus(summary.verdict.value)
        run.said = Check.counts(summary.matched, summary.open, summary.new, summary.cleared)
    to_reread = list(dict.fromkeys(doubt.reread for doubt in doubts if doubt.reread))
    return Checked(snapshot, pulls, examined.result.rows, to_reread)


def _add_failed_rereads(doubts: list[Doubt], pulls: list[Outcome]) -> None:
    """A reason that a doubt already gives isn't said twice."""
    for outcome in pulls:
        if outcome.shortfalls:
            reason = outcome.shortfalls[0].reason
            if not any(reason in doubt.said.values for doubt in doubts):
                doubts.append(Doubt(Doubts.reread_failed(outcome.strategy, reason)))


async def _read_partners(context: Context, name: str, read: rereads.Spans, result: Result) -> list[Outcome]:
    """Rereads the partners that lie, or may lie, outside the time that was just read."""
    pulls = await look_back(context, name, result.findings)
    if len(strays := result.strays["hash"]):
        places = await asyncio.to_thread(rereads.places_beside, context, name, read, strays)
        pulls += await rereads.reread(context, name, places)
    return pulls


async def _examine(context: Context, name: str, scope: Scope, by_day: bool, lists_rows: bool = False) -> Examined:
    await rereads.rerun_queries(context, strategies_of(context.config, name))
    return await asyncio.to_thread(examine, context, name, scope, by_day=by_day, lists_rows=lists_rows)


def if_current(context: Context, name: str) -> Snapshot | None:
    with context.database.read() as cursor:
        latest = standing(cursor, name)
        return latest if latest and latest.basis == basis_of(cursor, context, name) else None


async def refresh(context: Context, name: str, scope: Scope | None = None, *, by_day: bool = False) -> Snapshot:
    """The findings as they are now. Those over all of the time are made again only if what they rest on has changed."""
    scope = scope or Scope()
    async with context.turns.locks["check", name]:
        if not (scope.ranged or by_day) and (latest := await asyncio.to_thread(if_current, context, name)):
            return latest
        return await asyncio.to_thread(save, context, await _examine(context, name, scope, by_day), automatic=True)


async def open_findings(context: Context, name: str) -> pl.Series:
    """The ids of the open findings."""
    found = await asyncio.to_thread(list_of, context, name, await refresh(context, name))
    return found.items.filter(IS_FINDING, pl.col("acceptance").is_null())["id"]


async def effect_since(context: Context, name: str, before: pl.Series) -> Effect:
    after = await open_findings(context, name)
    return Effect(
        name, int((~before.is_in(after.implode())).sum()), int((~after.is_in(before.implode())).sum()), len(after)
    )
