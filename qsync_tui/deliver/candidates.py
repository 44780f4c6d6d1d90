"""The rows that a delivery might send, oldest first, each with its parcel or the reason it has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from qsync_tui import exact
from qsync_tui.config.templates import RenderError
from qsync_tui.config.values import passes
from qsync_tui.connectors.session import Session
from qsync_tui.deliver.outbox import Outbox
from qsync_tui.deliver.parcel import Parcel
from qsync_tui.deliver.rules import Last
from qsync_tui.errors import UsageError
from qsync_tui.pull.context import Context
from qsync_tui.pull.rows import Stager, is_empty
from qsync_tui.pull.state import load_state
from qsync_tui.reconcile.check import Scope, examine
from qsync_tui.reconcile.findings import PENDING
from qsync_tui.reconcile.sides import Pair, Side, pair_of
from qsync_tui.spans import ALL_TIME
from qsync_tui.store.database import Cursor

_CHUNK = 2000


@dataclass
class Candidate:
    key: str
    kind: str  # missing, pending, mismatch, or unfinished: in the target, with its delivery still open
    time: int | None = None
    near: str | None = None
    last: Last | None = None
    document: Any = None  # the row in the target, where it was looked for and found
    parcel: Parcel | None = None
    problem: str | None = None


def require_in_source(context: Context, reconciliation: str, keys: Sequence[str]) -> None:
    """A mistyped key, or a source that was never read, must not look like a run with nothing left to send."""
    pair = pair_of(context.config, reconciliation, ALL_TIME)
    source = context.config.reconciliation(reconciliation).source.strategy
    with context.database.read() as cursor:
        if not load_state(cursor, context.config, source).coverage.stretches:
            raise UsageError(f"{source} has never been pulled, so nothing is known to be missing. Run: qsync pull")
        found = cursor.stream("outbox/known_keys", **pair.values, keys=list(keys)) if keys else ()
        if unknown := sorted(set(keys) - {key for (key,) in found}):
            raise UsageError(f"{source} has no key {unknown[0]}. Nothing was sent. `qsync explain` finds near ones.")


def candidates(cursor: Cursor, outbox: Outbox, session: Session, keys: Sequence[str]) -> Iterator[Candidate]:
    context = outbox.context
    delivery = context.config.delivery(outbox.delivery)
    result = examine(cursor, context.config, delivery.reconciliation, Scope(), context.clock.now()).result
    pair = result.examiner.pair
    accepted = set(result.findings.filter(pl.col("acceptance").is_not_null(), kind="missing")["key"])
    frames = [result.findings.filter(kind="missing"), result.pending.filter(cause="source")]
    if delivery.idempotent:
        frames.append(result.findings.filter(pl.col("acceptance").is_null(), kind="mismatch", cause="stale"))
    found = pl.concat(frame.select("key", "kind", "time", "near") for frame in frames).sort("time", "key")
    listed = {row[0]: Candidate(*row) for row in found.iter_rows()}
    unfinished = [Candidate(key, "unfinished") for key in outbox.latest(cursor) if key not in listed]
    wanted = set(keys)
    chosen = [
        each
        for each in (*unfinished, *listed.values())
        if each.key not in accepted and (not keys or each.key in wanted)
    ]
    for start in range(0, len(chosen), _CHUNK):
        yield from _filled(cursor, outbox, session, pair, chosen[start : start + _CHUNK])


def _filled(
    cursor: Cursor, outbox: Outbox, session: Session, pair: Pair, chunk: list[Candidate]
) -> Iterator[Candidate]:
    def rows_of(side: Side, keys: list[str]) -> dict[str, dict[str, Any]]:
        return (
            {row["key"]: row for row in cursor.rows("outbox/rows", **pair.values, side=side, keys=keys)} if keys else {}
        )

    config = outbox.context.config
    delivery = config.delivery(outbox.delivery)
    strategy = config.strategy(pair.source.strategy or "")
    stager = Stager(strategy, pair.source.zone)
    history = outbox.latest(cursor, [each.key for each in chunk])
    sources = rows_of(pair.source, [each.key for each in chunk])
    targets = rows_of(pair.target, [each.key for each in chunk if each.kind not in ("missing", PENDING)])
    for candidate in chunk:
        source, target = sources.get(candidate.key), targets.get(candidate.key)
        candidate.last, candidate.document = history.get(candidate.key), target and exact.loads(target["document"])
        if source is None:
            continue
        as_read = exact.loads(source["document"])
        if not passes(delivery.only, as_read):
            continue
        candidate.time = source["time"]
        lacking = [f"{name} is empty" for name in strategy.required if is_empty(exact.dig(as_read, name))]
        candidate.problem = pair.source.unmapped_in(as_read) or next(iter(lacking), None)
        # From the row as sent, where a number is still a number.
        row = stager.document(exact.loads(source["data"]), {name: as_read.get(name) for name in strategy.parts[0]})
        try:
            candidate.parcel = Parcel.of(delivery, row, session.variables)
        except RenderError as error:
            candidate.problem = candidate.problem or session.mask(str(error))
        yield candidate
