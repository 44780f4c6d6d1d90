"""Judging a reconciliation's staged rows as they stand. Nothing is saved here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec

from qsync_tui.api import pulling as api
from qsync_tui.api.kinds import GAP_CAUSES, Event
from qsync_tui.config.model import Config
from qsync_tui.context import Context
from qsync_tui.display.sentences.findings import Doubts
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.stage.restage import bring_up_to_date
from qsync_tui.pull.state import digest, load_state, scope_of, staging_of, vouched_coverage
from qsync_tui.reconcile.pipeline import Result, judge
from qsync_tui.reconcile.reach import READ_TOGETHER, Arrival, reach_of
from qsync_tui.reconcile.stored import doubts
from qsync_tui.reconcile.stored.sides import terms_of
from qsync_tui.reconcile.stored.traits import with_shared_traits
from qsync_tui.reconcile.verdict import Doubt
from qsync_tui.spans import Span
from qsync_tui.store import outbox
from qsync_tui.store.cursor import Cursor
from qsync_tui.times import local, moment


@dataclass(frozen=True)
class Scope:
    start: int | None = None
    end: int | None = None

    @property
    def ranged(self) -> bool:
        return self.start is not None or self.end is not None


@dataclass
class Examined:
    result: Result
    basis: str
    through: int  # the last window that it knows of
    acceptances: set[int]  # of the gaps and pairs that it rests on


def strategies_of(config: Config, name: str) -> list[str]:
    return config.with_inputs(*(side.strategy for side in config.reconciliation(name).sides))


def settings_digest(config: Config, name: str) -> str:
    """Of all that decides what a finding's values are. Names of strategies don't."""
    pair = config.reconciliation(name)
    unnamed = pair.model_dump(
        exclude={"crontab": True, "depends_on": True, "source": {"strategy"}, "target": {"strategy"}}, warnings=False
    )
    strategies = [
        (scope_of(config, each), staging_of(config, each), config.start_of(each))
        for each in strategies_of(config, name)
    ]
    return digest(unnamed, strategies, config.zone.key)


def basis_of(cursor: Cursor, config: Config, name: str) -> str:
    """Changes whenever the findings could."""
    pair, strategies = config.reconciliation(name), strategies_of(config, name)
    stored = cursor.column(str, "findings.basis", name=name, names=[name, *strategies], target=pair.target.strategy)
    mapped = [(field, dict(config.mappings[table])) for field, table in config.mapped_fields[pair.source.strategy]]
    paths = [config.resolve(file) for each in strategies if (file := config.strategy(each).file)]
    return digest(
        stored, settings_digest(config, name), mapped, [path.exists() and path.stat().st_ctime_ns for path in paths]
    )


def last_change(cursor: Cursor, config: Config, name: str) -> int:
    return max(
        cursor.number("records.last_change", strategy=side.strategy) for side in config.reconciliation(name).sides
    )


def examine(context: Context, name: str, scope: Scope, *, by_day: bool = False) -> Examined:
    config, strategies = context.config, strategies_of(context.config, name)
    while True:
        for each in strategies:
            bring_up_to_date(context, each)
        with context.database.read() as cursor:
            # A job that began under another config may have staged rows since.
            if all(load_state(cursor, config, each).staging == staging_of(config, each) for each in strategies):
                return _examine(cursor, context, name, scope, by_day)


def _examine(cursor: Cursor, context: Context, name: str, scope: Scope, by_day: bool) -> Examined:
    config, now, pair = context.config, context.clock.now(), context.config.reconciliation(name)
    basis, through = basis_of(cursor, config, name), last_change(cursor, config, name)
    source, target = coverages = [vouched_coverage(cursor, config, side.strategy) for side in pair.sides]
    reach = reach_of(Arrival(pair, config.zone), source, target, scope.start, scope.end, now)
    if (read_at := cursor.number("ledger.furthest_read", strategy=pair.source.strategy)) and not config.strategy(
        pair.target.strategy
    ).time:
        late = cursor.frame("sides.late_windows", strategy=pair.target.strategy, after=read_at + READ_TOGETHER)
        reach = replace(reach, late_windows=dict(late.iter_rows()))
    unfinished = outbox.latest(cursor, outbox.Target(pair.target.strategy, [*config.settings.strategies]))
    refusals = {
        last.key: last.said.text("en")
        for last in unfinished
        if last.said and last.event in (Event.REFUSED, Event.UNKNOWN)
    }
    by_hand = cursor.frame("acceptances.pairs", name=name)
    terms = replace(terms_of(cursor, config, name, now), reach=reach, refusals=refusals, by_day=by_day)
    result = judge(
        replace(terms, hand_pairs=by_hand.drop("acceptance").rows()),
        name,
        local(now, config.zone),
        config.zone,
        context.scratch,
    )

    needs = list(zip(pair.sides, coverages, (reach.vouched, reach.target_needed), strict=True))
    found = [
        doubt
        for side, coverage, span in needs
        for doubt in doubts.of_coverage(cursor, config, side.strategy, coverage, span)
    ]
    found += [Doubt(Doubts.no_common_time())] if reach.vouched.empty and not found else []
    found += [doubt for each in strategies_of(config, name) for doubt in doubts.of_strategy(cursor, config, each)]
    half_delivered = sum(last.midway or (last.steps > 1 and last.in_doubt) for last in unfinished)
    result.doubts = [*found, *_of_rows(result, half_delivered), *result.doubts]
    if not result.doubts and any(group.cause in GAP_CAUSES for group in result.summary.groups):
        result.doubts.append(Doubt(Doubts.gap_may_hide()))

    vouched, summary = Span(reach.vouched.start, max(reach.vouched)), result.summary
    sides = (
        msgspec.structs.replace(side, coverage=_stretches(config, coverage, span))
        for side, (_, coverage, span) in zip((summary.source, summary.target), needs, strict=True)
    )
    about = {
        "start": moment(vouched.start or None, config.zone),
        "end": moment(None if vouched.empty else vouched.end, config.zone),
    }
    groups = with_shared_traits(cursor, result, vouched, config.zone)
    result.summary = msgspec.structs.replace(
        summary,
        **dict(zip(("source", "target"), sides, strict=True)),
        **about,
        groups=groups,
        by=context.actor,
        picked=reach.picked,
        ranged=scope.ranged,
    )
    gaps = {stretch.acceptance for _, coverage, span in needs for stretch in coverage.over(span) if stretch.acceptance}
    return Examined(result, basis, through, gaps | set(by_hand["acceptance"]))


def _of_rows(result: Result, half_delivered: int) -> Iterator[Doubt]:
    yield from (Doubt(Doubts.absent(tally.absent, tally.side.name)) for tally in result.tallies if tally.absent)
    if half_delivered:
        yield Doubt(Doubts.half_delivered(half_delivered))


def _stretches(config: Config, coverage: Coverage, span: Span) -> list[api.Stretch]:
    return [stretch.described(config.zone) for stretch in coverage.over(span)]
