"""Following a row through the reconciliations that share its strategies, to where its money stopped.

    orders ── paid ──► payments ── banked ──► bank
    O3        matched  P3          missing

Each step asks the standing findings who matched the rows in hand, and goes on with those partners.
"""

import asyncio
from collections import deque
from dataclasses import dataclass

import polars as pl

from qsync_tui.api.kinds import FINDINGS, Cause, Kind, Role
from qsync_tui.api.story_calls import TrailStep
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.grammars.amounts import money
from qsync_tui.reconcile.compared_values import keyed, normalised
from qsync_tui.reconcile.pairing.exact_keys import row_id
from qsync_tui.reconcile.stored.judgement import basis_of, settings_digest
from qsync_tui.reconcile.stored.reconciliation_run import refresh
from qsync_tui.reconcile.stored.sides import key_column, terms_of
from qsync_tui.reconcile.stored.snapshots import Snapshot, standing
from qsync_tui.store.cursor import Cursor

_MOST_NAMED = 3
QUICKLY_JUDGED = 100_000  # rows
_WORST_FIRST = [*FINDINGS, Kind.PENDING, Kind.MATCHED]


@dataclass(frozen=True)
class _Reached:
    strategy: str
    hashes: pl.Series
    upstream: bool | None = None  # which way the first step went


async def trail_of(context: Context, strategy: str, hashes: pl.Series) -> list[TrailStep]:
    """The steps that lead to these rows come first, and then those that lead on from them."""
    steps: deque[TrailStep] = deque()
    queue = deque([_Reached(strategy, hashes)])
    passed = set[str]()
    while queue:
        reached = queue.popleft()
        for name, role in _sides_reading(context.config, reached.strategy):
            if name in passed or not (found := await _step(context, name, role, reached.hashes)):
                continue
            passed.add(name)
            step, partners = found
            upstream = role is Role.TARGET if reached.upstream is None else reached.upstream
            (steps.appendleft if upstream else steps.append)(step)
            if len(partners):
                queue.append(_Reached(step.strategy, partners, upstream))
    return list(steps)


def _sides_reading(config: Config, strategy: str) -> list[tuple[str, Role]]:
    pairs = config.settings.reconciliations.items()
    sides = ((name, role, side) for name, pair in pairs for role, side in zip(Role, pair.sides, strict=True))
    return [(name, role) for name, role, side in sides if side.strategy == strategy]


async def _step(context: Context, name: str, role: Role, hashes: pl.Series) -> tuple[TrailStep, pl.Series] | None:
    """None where none of the rows is in this reconciliation's scope."""

    def look() -> tuple[pl.DataFrame, Snapshot | None]:
        with context.database.read() as cursor:
            rows = _rows(cursor, context, name, role, hashes).filter("in_scope")
            return rows, _usable_run(cursor, context, name, rows) if len(rows) else None

    def follow(run: Snapshot) -> tuple[TrailStep, pl.Series] | None:
        with context.database.read() as cursor:
            return _followed(cursor, context, name, role, rows, run)

    rows, run = await asyncio.to_thread(look)
    return await asyncio.to_thread(follow, run or await refresh(context, name)) if len(rows) else None


def _rows(cursor: Cursor, context: Context, name: str, role: Role, hashes: pl.Series) -> pl.DataFrame:
    terms = terms_of(cursor, context.config, name, context.clock.now(), hashes)
    side = terms.sides[role is Role.TARGET]
    rows = normalised(keyed(pl.concat(side.rows(terms.cells(side))), side), side, terms)
    return rows.filter(~pl.col("deleted")).with_columns(row_id(side))


def _usable_run(cursor: Cursor, context: Context, name: str, rows: pl.DataFrame) -> Snapshot | None:
    """Judging millions of rows again takes seconds, so a large run serves while it has seen these very rows."""
    run = standing(cursor, name)
    if not run or run.basis == basis_of(cursor, context, name):
        return run
    is_large = run.summary.source.rows + run.summary.target.rows > QUICKLY_JUDGED
    has_seen = run.settings == settings_digest(context.config, name) and (rows["window_id"] <= run.through).all()
    return run if is_large and has_seen else None


def _followed(
    cursor: Cursor, context: Context, name: str, role: Role, rows: pl.DataFrame, run: Snapshot
) -> tuple[TrailStep, pl.Series] | None:
    other = context.config.reconciliation(name).sides[role is Role.SOURCE]
    cursor.register("among", rows.select("hash", "key"))
    lines = cursor.frame("findings.of_rows", check=run.id, role=role.value, other=role.other.value)
    by_key = cursor.frame("sides.with_keys", strategy=other.strategy, key=key_column(context.config, other))
    hashes = pl.concat([lines["partners"].explode().drop_nulls(), by_key["hash"]]).unique()
    partners = _rows(cursor, context, name, role.other, hashes).filter("in_scope").sort("time", "id")

    lines = lines.filter(pl.col("kind").is_in(_WORST_FIRST))
    if lines.is_empty() and partners.is_empty():
        return None
    rank = pl.col("kind").cast(pl.Enum([each.value for each in _WORST_FIRST]))
    kind = Kind.MATCHED
    cause = Cause.BY_KEY
    amount = None
    currency = None
    accepted = False
    if len(lines):
        worst = lines.sort(rank, "accepted").select("kind", "cause", "amount", "currency", "accepted")
        kind, cause, amount, currency, accepted = worst.row(0)
    step = TrailStep(
        reconciliation=name,
        status=Kind(kind),
        cause=Cause(cause),
        amount=None if amount is None or kind == Kind.MATCHED else money(amount),
        currency=currency,
        accepted=accepted,
        strategy=other.strategy,
        label=other.label,
        partners=partners["id"].head(_MOST_NAMED).to_list(),
        rows=len(partners),
    )
    return step, partners["hash"]
