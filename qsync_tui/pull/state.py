"""What the store knows of a strategy. Its proof holds only while the strategy asks for the same thing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from qsync_tui.api.kinds import DoubtCode, Status
from qsync_tui.api.protocol import decode, encode
from qsync_tui.basics.digests import digest
from qsync_tui.config import templates
from qsync_tui.config.model import Config
from qsync_tui.config.precision import precision_of
from qsync_tui.connectors.source import Saved
from qsync_tui.grammars.spans import BEGINNING, FOREVER, Span
from qsync_tui.grammars.times import DAY
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import settled
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.pull_sentences import Gap

_FORMAT = 3  # of `scope`


@dataclass(frozen=True)
class State:
    coverage: Coverage
    staging: str = ""  # what every stored row was staged by; empty where they differ
    address: str = ""
    revision: int = 0  # changes with the rows or the coverage
    learned: frozenset[str] = frozenset()  # which settings the system's replies have borne out
    saved: Saved | None = None
    inputs: str | None = None


class _Stored(msgspec.Struct):
    scope: str
    staging: str
    address: str
    coverage: str
    revision: int
    learned: str
    saved: str | None
    inputs: str | None


class Balances(msgspec.Struct):
    """What a strategy's running balance showed. Amounts are exact text."""

    basis: str = ""  # a digest of the rows and the settings that were checked
    gaps: list[Stretch] = []
    openings: dict[str, str] = {}  # by account
    unaccounted: list[tuple[str, int, str]] = []  # each break's account, time and amount


def balances_of(cursor: Cursor, name: str) -> Balances:
    found = cursor.column(str, "balances.found", strategy=name)
    return decode(found[0], Balances) if found else Balances()


def balance_gaps(cursor: Cursor, config: Config, name: str) -> list[Stretch]:
    """One that the operator has given their word on is an accepted gap."""
    if not config.strategy(name).balance:
        return []
    words, gaps = settled(cursor, name), []
    for gap in balances_of(cursor, name).gaps:
        word = words.get((DoubtCode.BALANCE, gap.facts))
        gaps.append(msgspec.structs.replace(gap, status=Status.ACCEPTED, acceptance=word) if word else gap)
    return gaps


def own_coverage(cursor: Cursor, config: Config, name: str) -> Coverage:
    """What the reads proved, less what the running balance denies."""
    coverage = load_state(cursor, config, name).coverage
    for gap in sorted(balance_gaps(cursor, config, name), key=lambda gap: gap.status is Status.GAP):
        coverage = coverage.weakened(gap)
    return coverage


def _meaning(tree: Any) -> Any:
    """The same however its templates are spaced."""
    if isinstance(tree, dict):
        return {name: _meaning(item) for name, item in tree.items()}
    if isinstance(tree, list):
        return [_meaning(item) for item in tree]
    return templates.words_of(tree) if isinstance(tree, str) and "{" in tree else tree


def part_number(variables: Mapping[str, Any]) -> int:
    """What a `for_each` read is known by. Its place in the list would change when another is put before it."""
    return int(digest(variables)[:7], 16) if variables else 0


def scope_of(config: Config, name: str) -> str:
    """A digest of what is asked for, and of what tells the answers apart."""
    if name not in config.digests:
        parts = sorted(map(part_number, config.strategy(name).parts))
        config.digests[name] = digest(*what_is_asked(config, name, _meaning, parts))
    return config.digests[name]


def what_is_asked(config: Config, name: str, meaning: Callable[[Any], Any], parts: object) -> tuple[object, ...]:
    strategy = config.strategy(name)
    requests = filter(None, (strategy.request, strategy.deletions.request if strategy.deletions else None))
    asked = [(each.verb, meaning(each.tree | {"path": each.path.lstrip("/")})) for each in requests]
    # A database's address is compared when it is opened, without its password.
    url = config.settings.connections[strategy.connection or ""].url.rstrip("/") if strategy.request else None
    where = (strategy.file, strategy.sheet, strategy.table, meaning(strategy.query), strategy.response.rows)
    times = (_zone_asked_in(config, name), strategy.table and strategy.window and strategy.time)
    first = strategy.paging.first
    paging = (int("PAGE" in templates.variables_in(strategy.asks)) if first is None else first, strategy.response.next)
    parent = strategy.parent and (strategy.parent[0], strategy.parent[1].field)
    # A new key may tell apart rows that the old one merged, so those have to be read again.
    key = sorted(map(strategy.path_of, strategy.key))
    rows = (*where, *strategy.response.column_names, *filter(None, [strategy.encoding]))
    return asked, url, rows, times, paging, (parts, parent), key


def _zone_asked_in(config: Config, name: str) -> str | None:
    """None where the request's times don't depend on it."""
    strategy = config.strategy(name)
    if not strategy.window:
        return None
    precision = precision_of(strategy)
    return config.zone_of(name).key if strategy.window.period or (precision and precision.wall_clock) else None


def staging_of(config: Config, name: str) -> str:
    """A digest of how keys, times, fields and cells are taken from the rows."""
    strategy = config.strategy(name)
    tables = [dict(config.mappings[table]) for _, table in templates.mappings_in(strategy.fields)]
    times = (strategy.time, strategy.time_format, strategy.window and strategy.window.period, config.zone_of(name).key)
    cells = [*config.cells[name], *config.side_keys[name]]
    return digest(strategy.key, times, list(strategy.fields.items()), tables, strategy.deleted_when, cells)


def staging_number(config: Config, name: str) -> int:
    """As each row holds it. A column of numbers is stored in a fraction of the time that one of text takes."""
    return int(staging_of(config, name)[:15], 16)


def load_state(cursor: Cursor, config: Config, name: str) -> State:
    origin = config.start_of(name)
    if (row := cursor.steady_row(_Stored, "ledger.state", strategy=name)) is None:
        return State(Coverage(origin), staging_of(config, name))
    state = State(Coverage(origin), row.staging, row.address, row.revision)
    if row.scope != scope_of(config, name):
        return state
    coverage = Coverage(origin, decode(row.coverage, tuple[Stretch, ...]))
    saved = decode(row.saved, Saved) if row.saved else None
    return replace(
        state, coverage=coverage, learned=decode(row.learned, frozenset[str]), saved=saved, inputs=row.inputs
    )


def save_state(cursor: Cursor, config: Config, name: str, state: State) -> None:
    stored = _Stored(
        scope=scope_of(config, name),
        staging=state.staging,
        address=state.address,
        coverage=encode(state.coverage.stretches).decode(),
        revision=state.revision,
        learned=encode(sorted(state.learned)).decode(),
        saved=encode(state.saved).decode() if state.saved else None,
        inputs=state.inputs,
    )
    values = msgspec.structs.asdict(stored) | {"strategy": name, "format": _FORMAT}
    if not cursor.number("ledger.save_state", **values):
        cursor.insert("strategy_state", values)


def inputs_digest(cursor: Cursor, config: Config, name: str) -> str | None:
    """Changes when the rows that this strategy is made from do."""
    names = config.inputs_of(name)
    marks = [(cursor.number("records.last_change", strategy=each), staging_of(config, each)) for each in names]
    return digest(marks) if names else None


def vouched_coverage(cursor: Cursor, config: Config, name: str) -> Coverage:
    """A strategy that is made from others has their gaps, and is read no further than they are.

    An input that lacks whole stretches at either end is a question for the operator: see `shorter_inputs`.
    """
    coverage = own_coverage(cursor, config, name)
    others = _inputs(cursor, config, name)
    if not (others and coverage.stretches):
        return coverage
    latest = max(other.frontier for other in others.values())
    for each, other in others.items():
        end = other.frontier if _is_left_behind(config, each, other, latest) else max(coverage.frontier, other.frontier)
        for doubt in _inherited(each, other, end):
            coverage = coverage.weakened(doubt)
    origin = _common_origin(config, others)
    return Coverage(origin, coverage.replacing(Span(BEGINNING, origin), []).stretches)


def _inherited(name: str, coverage: Coverage, end: int) -> Iterator[Stretch]:
    """The stretches of an input that aren't complete. Time that its reads have yet to reach is open, and no gap."""
    for stretch in coverage.over(Span(coverage.origin, end)):
        if stretch.status is not Status.COMPLETE:
            reason = General.labelled(name, stretch.reason or Gap.not_over())
            is_to_come = bool(coverage.stretches) and stretch.start >= coverage.frontier
            yield msgspec.structs.replace(stretch, status=Status.OPEN if is_to_come else stretch.status, reason=reason)


def _common_origin(config: Config, inputs: Mapping[str, Coverage]) -> int:
    # A table of codes has no times, and so says nothing of where history begins.
    origins = [coverage.origin for name, coverage in inputs.items() if config.strategy(name).time or coverage.origin]
    return min(origins, default=BEGINNING)


def _inputs(cursor: Cursor, config: Config, name: str) -> dict[str, Coverage]:
    return {each: vouched_coverage(cursor, config, each) for each in config.inputs_of(name)}


def _is_left_behind(config: Config, name: str, coverage: Coverage, latest: int) -> bool:
    """As last month's export is, beside this month's."""
    is_export = any(config.strategy(each).file for each in config.with_inputs(name))
    return is_export and bool(coverage.stretches) and coverage.frontier + DAY < latest


def shorter_inputs(cursor: Cursor, config: Config, name: str, needed: Span) -> Iterator[tuple[str, Span]]:
    """Each input, at any depth, that knows nothing of the start or the end of `needed`, and the time that it lacks."""
    others = _inputs(cursor, config, name)
    latest = max((other.frontier for other in others.values()), default=0)
    for each, other in others.items():
        before = Span(needed.start, min(other.origin, needed.end))
        if not before.empty and other.proven_until(before) < before.end:
            yield each, Span(BEGINNING, other.origin)
        if _is_left_behind(config, each, other, latest) and other.frontier < needed.end:
            yield each, Span(other.frontier, FOREVER)
        yield from shorter_inputs(cursor, config, each, needed)
