"""Judging a reconciliation's staged rows as they stand. Nothing is saved here."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec
import polars as pl

from qsync_tui.api import pull_calls as api
from qsync_tui.api.kinds import Action, DoubtKind, Event
from qsync_tui.basics.digests import digest
from qsync_tui.config.arrival import Arrival
from qsync_tui.config.model import Config
from qsync_tui.config.patterns import files_of
from qsync_tui.context import Context
from qsync_tui.grammars.spans import FOREVER, Span
from qsync_tui.grammars.times import local, moment
from qsync_tui.journal import decisions
from qsync_tui.pull.balances import check_balances
from qsync_tui.pull.coverage import Stretch
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import load_state, scope_of, staging_of, vouched_coverage
from qsync_tui.reconcile.pipeline import Result, judge
from qsync_tui.reconcile.reach import READ_TOGETHER, reach_of
from qsync_tui.reconcile.statements import statements
from qsync_tui.reconcile.stored import stored_doubts
from qsync_tui.reconcile.stored.closing_balances import account_of, doubts_of, doubts_of_dates, has_statement
from qsync_tui.reconcile.stored.hand_pairs import fixed_pairs, hand_pairs
from qsync_tui.reconcile.stored.sides import terms_of
from qsync_tui.reconcile.stored.traits import with_shared_traits
from qsync_tui.reconcile.terms import Reach
from qsync_tui.store import outbox
from qsync_tui.store.cursor import Cursor


@dataclass(frozen=True)
class Scope:
    start: int | None = None
    end: int | None = None
    through: int | None = None  # as the rows were once this window had been committed
    watches_signature: bool = False  # so only the range's own rows and findings are wanted

    @property
    def ranged(self) -> bool:
        return self.start is not None or self.end is not None


@dataclass
class Examined:
    result: Result
    basis: str
    through: int  # the last window that it knows of
    acceptances: set[int]  # of the gaps and pairs that it rests on
    earlier: pl.DataFrame | None = None  # the findings that may be brought forward into the range


class Signed(msgspec.Struct):
    """A signature, and how far its rows have been watched."""

    id: int
    reconciliation: str
    start: int
    end: int
    actor: str
    reason: str
    made_at: int
    digest: str
    bridge: str
    settings: str | None
    through: int
    changed: int
    changed_keys: list[str]
    approved_by: str | None
    grounds: str | None  # the mappings and decisions that it was last judged on
    in_journal: bool

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def signatures_of(cursor: Cursor, config: Config, name: str) -> list[Signed]:
    ids = decisions.ids_of(cursor, config, name, Action.SIGN_OFF)
    return cursor.rows(Signed, "sign_offs.standing", name=name, ids=ids)


def strategies_of(config: Config, name: str) -> list[str]:
    return config.with_inputs(*(side.strategy for side in config.reconciliation(name).sides))


def settings_digest(config: Config, name: str) -> str:
    """Of all that decides what a finding's values are. Names of strategies don't."""
    pair = config.reconciliation(name)
    names = {"strategy", "label"}
    left_out: dict[str, Any] = {"crontab": True, "depends_on": True, "source": names, "target": names}
    unnamed = pair.model_dump(exclude=left_out, exclude_defaults=True, warnings=False)
    strategies = [
        (scope_of(config, each), staging_of(config, each), config.start_of(each))
        for each in strategies_of(config, name)
    ]
    return digest(unnamed, strategies, config.zone.key)


def basis_of(cursor: Cursor, context: Context, name: str) -> str:
    """Changes whenever the findings could."""
    config, now = context.config, context.clock.now()
    pair, strategies = config.reconciliation(name), strategies_of(config, name)
    stored = cursor.column(str, "findings.basis", names=[name, *strategies], target=pair.target.strategy, now=now)
    mapped = [(field, dict(config.mappings[table])) for field, table in config.mapped_fields[pair.source.strategy]]
    paths = [config.resolve(file) for each in strategies if (file := config.strategy(each).file)]
    changed = [path.exists() and path.stat().st_ctime_ns for each in paths for path in files_of(each)]
    balances = [(config.strategy(each).balance, config.strategy(each).account) for each in strategies]
    shown = [side.label for side in pair.sides], bool(config.deliveries_of(name))
    return digest(stored, settings_digest(config, name), mapped, changed, balances, shown)


def last_change(cursor: Cursor, config: Config, name: str) -> int:
    return max(
        cursor.number("records.last_change", strategy=side.strategy) for side in config.reconciliation(name).sides
    )


def examine(context: Context, name: str, scope: Scope, *, by_day: bool = False, lists_rows: bool = False) -> Examined:
    config, strategies = context.config, strategies_of(context.config, name)
    while True:
        for each in strategies:
            bring_up_to_date(context, each)
            check_balances(context, each)
        with context.database.read() as cursor:
            # A job that began under another config may have staged rows since.
            if all(load_state(cursor, config, each).staging == staging_of(config, each) for each in strategies):
                return _examine(cursor, context, name, scope, by_day, lists_rows)


def _examine(cursor: Cursor, context: Context, name: str, scope: Scope, by_day: bool, lists_rows: bool) -> Examined:
    config, now, pair = context.config, context.clock.now(), context.config.reconciliation(name)
    basis, through = basis_of(cursor, context, name), last_change(cursor, config, name)
    coverages = [vouched_coverage(cursor, config, side.strategy) for side in pair.sides]
    reach = reach_of(Arrival(pair, config.zone), coverages[0], coverages[1], scope.start, scope.end, now)
    unfinished = outbox.latest(cursor, outbox.Target(pair.target.strategy, [*config.settings.strategies]))
    by_hand = hand_pairs(cursor, config, name)
    terms = replace(
        terms_of(cursor, config, name, now, through=scope.through),
        reach=replace(reach, late_windows=_late_windows(cursor, config, name)),
        refusals=_refusals(unfinished),
        pairs=fixed_pairs(cursor, config, name, by_hand, [each.id for each in signatures_of(cursor, config, name)]),
        by_day=by_day,
        lists_rows=lists_rows,
        delivers=bool(config.deliveries_of(name)),
    )
    result = judge(terms, name, local(now, config.zone), config.zone, context.scratch)
    result.doubts = stored_doubts.against_a_pass(cursor, config, result, coverages, unfinished)

    vouched = Span(reach.vouched.start, max(reach.vouched))
    needed = [coverages[0].over(reach.vouched), coverages[1].over(reach.target_needed)]
    result.summary = msgspec.structs.replace(
        result.summary,
        source=msgspec.structs.replace(result.summary.source, coverage=_described(config, needed[0])),
        target=msgspec.structs.replace(result.summary.target, coverage=_described(config, needed[1])),
        start=moment(vouched.start or None, config.zone),
        end=moment(None if vouched.empty else vouched.end, config.zone),
        groups=with_shared_traits(cursor, result, vouched, config.zone),
        by=context.actor,
        picked=reach.picked,
        ranged=scope.ranged,
    )
    gaps = {stretch.acceptance for stretches in needed for stretch in stretches if stretch.acceptance}
    examined = Examined(result, basis, through, gaps | set(by_hand["decision"]))
    whole_reach = reach_of(Arrival(pair, config.zone), coverages[0], coverages[1], None, scope.end, now)
    _add_the_close(cursor, context, examined, scope, replace(whole_reach, late_windows=terms.reach.late_windows))
    return examined


def _add_the_close(cursor: Cursor, context: Context, examined: Examined, scope: Scope, whole_reach: Reach) -> None:
    """The statement and the carried findings rest on all of the time up to the range's end."""
    config, result = context.config, examined.result
    name = result.summary.name
    carries = cursor.number("decisions.carries")
    states = has_statement(config, name)
    if not (carries or states) or scope.watches_signature:
        return
    whole = result
    if scope.start:
        terms = replace(result.terms, reach=whole_reach, by_day=False, lists_rows=False, delivers=False)
        whole = judge(terms, name, result.summary.as_of, config.zone, context.scratch)
    if carries:
        examined.earlier = whole.findings.filter(pl.col("time") < scope.start) if scope.start else whole.findings
    if states:
        _add_statements(cursor, context, result, whole, scope)


def _add_statements(cursor: Cursor, context: Context, result: Result, whole: Result, scope: Scope) -> None:
    sides = context.config.reconciliation(result.summary.name).sides
    accounts = [account_of(cursor, context.config, side, scope.end or FOREVER) for side in sides]
    found = statements(whole.posted, accounts, scope.end or context.clock.now(), whole.terms)
    result.summary = msgspec.structs.replace(result.summary, statement=found)
    if scope.end:
        result.doubts += doubts_of_dates(sides, accounts)
    if not any(doubt.kind is DoubtKind.GAP for doubt in result.doubts):  # a lost line would be the cause
        result.doubts += doubts_of(found)


def _late_windows(cursor: Cursor, config: Config, name: str) -> dict[int, int]:
    source, target = (side.strategy for side in config.reconciliation(name).sides)
    read_at = cursor.number("ledger.furthest_read", strategy=source)
    if not read_at or config.strategy(target).time:
        return {}
    return dict(cursor.frame("sides.late_windows", strategy=target, after=read_at + READ_TOGETHER).iter_rows())


def _refusals(unfinished: list[outbox.Last]) -> dict[str, str]:
    failed = (last for last in unfinished if last.event in (Event.REFUSED, Event.UNKNOWN))
    return {last.key: last.said.text("en") for last in failed if last.said}


def _described(config: Config, stretches: list[Stretch]) -> list[api.Stretch]:
    return [stretch.described(config.zone) for stretch in stretches]
