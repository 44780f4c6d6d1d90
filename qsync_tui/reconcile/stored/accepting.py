"""An operator's word that findings, gaps or doubts are understood. They stay listed, and stop counting."""

from dataclasses import replace

import msgspec
import polars as pl

from qsync_tui.api.base import encode
from qsync_tui.api.kinds import Action, Cause, DoubtCode, Entry, Kind, Status
from qsync_tui.api.reconciling import AcceptDoubt
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.display.sentences.general import General
from qsync_tui.display.sentences.reconciling import Accepting
from qsync_tui.errors import UsageError, suggest
from qsync_tui.messages import Message, joined
from qsync_tui.pull.state import load_state, save_state
from qsync_tui.reconcile.filters import IS_FINDING
from qsync_tui.reconcile.stored.examining import strategies_of
from qsync_tui.reconcile.stored.sides import live_rows
from qsync_tui.reconcile.stored.snapshots import AcceptanceLine, Snapshot, acceptances, items_of, snapshots
from qsync_tui.reconcile.verdict import with_acceptances
from qsync_tui.spans import Span
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.doubts import Doubt
from qsync_tui.times import show_span

AGREED = ("kind", "key", "side", "time", "amount", "facts", "content")
# A row that is too young to judge is the finding that it would be, as when `grace` has been lengthened.
_DUE_AS = {
    Cause.SOURCE.value: Kind.MISSING.value,
    Cause.TARGET.value: Kind.EXTRA.value,
    Cause.STALE.value: Kind.MISMATCH.value,
}


def carried_over(
    cursor: Cursor, config: Config, name: str, items: pl.DataFrame, settings: str, picked: Span
) -> pl.DataFrame:
    """Gives each finding its acceptance, and ends those whose finding has gone or changed.

    Under other settings the same rows have other facts, so there the rows themselves, or the amount, must be the same.
    """
    accepted = cursor.frame("acceptances.accepted", name=name)
    if accepted.is_empty():
        return items
    kind = pl.when(pl.col("kind") == Kind.PENDING.value).then(pl.col("cause").replace(_DUE_AS)).otherwise("kind")
    found = items.with_row_index("position").with_columns(kind=kind).filter(IS_FINDING).select("position", *AGREED)
    edited = accepted.filter(pl.col("settings") != settings)
    ways = [
        (accepted, ["kind", "key", "side", "facts"]),
        (edited, ["kind", "content"]),
        (edited.drop_nulls("amount").filter(pl.col("kind") != Kind.MISMATCH.value), ["kind", "key", "side", "amount"]),
    ]
    pairs = pl.concat(
        found.join(each.unique(on), on=on, nulls_equal=True, suffix="_then").select(
            "position", "row", "acceptance", "settings"
        )
        for each, on in ways
    ).unique("position", keep="first")
    gone = accepted.join(pairs, on="row", how="anti").filter(pl.col("time").is_between(*picked, "left").fill_null(True))
    # An edit can hide a finding for a while, so across one it has ended only if its partner has come.
    ended, pair = [gone.filter(settings=settings)], config.reconciliation(name)
    for lacked, side in ((Kind.MISSING, pair.target), (Kind.EXTRA, pair.source)):
        hidden = gone.filter(pl.col("settings") != settings, kind=lacked.value)
        ended.append(hidden.filter(pl.col("key").is_in([*live_rows(cursor, config, side, hidden["key"].to_list())])))
    gone = pl.concat(ended)
    renewed = pairs.filter(pl.col("settings") != settings)
    if len(gone) or len(renewed):
        cursor.register("ended", pl.concat([gone.select("row"), renewed.select("row")]))
        cursor.run("acceptances.end")
        keep_accepted(cursor, name, found.join(renewed, on="position"), settings)
    return (
        items.with_columns(items["acceptance"].scatter(pairs["position"], pairs["acceptance"])) if len(pairs) else items
    )


def keep_accepted(cursor: Cursor, name: str, findings: pl.DataFrame, settings: str) -> None:
    cursor.append(
        "accepted_findings",
        findings.select(*AGREED, "acceptance", reconciliation=pl.lit(name), settings=pl.lit(settings)),
    )


def record(cursor: Cursor, context: Context, name: str, what: Message, reason: str, action: Action) -> int:
    if not reason.strip() and action is not Action.REOPEN:
        raise UsageError(Accepting.needs_reason())
    line = AcceptanceLine(cursor.next_id(), name, what, reason, context.actor, context.clock.now())
    cursor.insert("acceptances", line)
    context.audit(cursor, action, Accepting.audited(name, what, reason))
    return line.id


def accept_findings(
    context: Context, name: str, shown: Snapshot, chosen: pl.DataFrame, what: Message, reason: str, *, undo: bool
) -> int:
    with context.database.write() as cursor:
        acceptance = record(cursor, context, name, what, reason, Action.REOPEN if undo else Action.ACCEPT)
        cursor.register("chosen", chosen.select("kind", "key", "side", "facts"))
        cursor.run("acceptances.mark", name=name, acceptance=None if undo else acceptance)
        if not undo:
            keep_accepted(cursor, name, chosen.with_columns(acceptance=pl.lit(acceptance, pl.Int64)), shown.settings)
        for snapshot in snapshots(cursor, name):
            items = items_of(cursor, snapshot, "kind", "cause", "currency", "amount", "acceptance")
            ids = {*items["acceptance"].drop_nulls().unique(), *(each.id for each in snapshot.summary.acceptances)}
            ids -= set(chosen["acceptance"].drop_nulls().unique()) - set(items["acceptance"].unique())
            summary = msgspec.structs.replace(
                with_acceptances(snapshot.summary, items), acceptances=acceptances(cursor, context.config, ids)
            )
            cursor.update("checks", {"id": snapshot.id}, facts=encode(summary).decode())
    return acceptance


def accept_gaps(context: Context, name: str, spans: list[Span], reason: str) -> int:
    config = context.config
    with context.database.write() as cursor:
        state = load_state(cursor, config, name)
        coverage = state.coverage
        gaps = [gap.cut_to(span) for span in spans for gap in coverage.open_gaps if gap.span.overlaps(span)]
        if not gaps:
            raise UsageError(Accepting.no_gap(name))
        for gap in gaps:
            what = Accepting.gap(show_span(gap.span, config.zone, "%Y-%m-%d"), gap.reason)
            acceptance = record(cursor, context, name, what, reason, Action.ACCEPT)
            coverage = coverage.replacing(
                gap.span, [msgspec.structs.replace(gap, status=Status.ACCEPTED, acceptance=acceptance)]
            )
            # Rows that vanished there no longer hold the window back; the next whole read marks them deleted.
            cursor.run("records.excuse", strategy=name, start=gap.start, end=gap.end)
        save_state(cursor, config, name, replace(state, coverage=coverage, revision=acceptance))
    return len(gaps)


def _doubted(config: Config, name: str) -> list[str]:
    """A doubt may be named by whatever met it: a strategy, a reconciliation that reads it, or a delivery of that."""
    kinds = {subject.kind for subject in config.subjects if subject.name == name}
    if not kinds:
        raise UsageError(General.nothing_called(name, suggest(name, (subject.name for subject in config.subjects))))
    pairs = [name] * (Entry.RECONCILIATION in kinds) + (
        [config.delivery(name).reconciliation] if Entry.DELIVERY in kinds else []
    )
    strategies = [each for pair in pairs for each in strategies_of(config, pair)]
    readers = [pair for pair in config.settings.reconciliations if name in strategies_of(config, pair)]
    return list(dict.fromkeys([name, *pairs, *strategies, *readers]))


def accept_doubt(context: Context, request: AcceptDoubt) -> list[Message]:
    """Returns what was in doubt."""
    if request.code not in set(DoubtCode):
        raise UsageError(
            Accepting.no_such_doubt(request.code, suggest(request.code, (each.value for each in DoubtCode)))
        )
    with context.database.write() as cursor:
        names = _doubted(context.config, request.name)
        known = (doubt for name in names for doubt in cursor.rows(Doubt, "ledger.doubts", name=name))
        said = [doubt.said for doubt in known if doubt.code == request.code and bool(doubt.acceptance) == request.undo]
        if not said:
            raise UsageError(
                (Accepting.no_settled_doubt if request.undo else Accepting.no_open_doubt)(request.name, request.code)
            )
        what = Accepting.doubt(request.code, joined(said[:5], " / "))
        acceptance = record(
            cursor, context, request.name, what, request.reason, Action.REOPEN if request.undo else Action.ACCEPT
        )
        for name in names:
            cursor.run(
                "ledger.settle_doubt", name=name, code=request.code, acceptance=None if request.undo else acceptance
            )
    return said
