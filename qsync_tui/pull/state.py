"""What the store knows of a strategy. Its proof holds only while the strategy asks for the same thing."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from qsync_tui.api.base import decode, encode
from qsync_tui.api.kinds import Status
from qsync_tui.config import templates
from qsync_tui.config.model import Config
from qsync_tui.config.precision import precision_of
from qsync_tui.config.settings import Request
from qsync_tui.connectors.source import Saved
from qsync_tui.display.sentences.general import General
from qsync_tui.display.sentences.pulling import Gap
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.spans import BEGINNING, Span
from qsync_tui.store.cursor import Cursor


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


def digest(*settings: object) -> str:
    return hashlib.sha256(msgspec.json.encode(settings, enc_hook=str, order="sorted")).hexdigest()[:16]


def _meaning(tree: Any) -> Any:
    """The same however its templates are spaced."""
    if isinstance(tree, dict):
        return {name: _meaning(item) for name, item in tree.items()}
    if isinstance(tree, list):
        return [_meaning(item) for item in tree]
    return repr(templates.parsed(tree)) if isinstance(tree, str) and "{" in tree else tree


def _asked(request: Request) -> object:
    return request.verb, _meaning(request.tree | {"path": request.path.lstrip("/")})


def scope_of(config: Config, name: str) -> str:
    """A digest of what is asked for, and of what tells the answers apart."""
    if name not in config.digests:
        strategy = config.strategy(name)
        connection = config.settings.connections.get(strategy.connection or "")
        requests = [
            _asked(each) for each in (strategy.request, strategy.deletions and strategy.deletions.request) if each
        ]
        # A database's address is compared when it is opened, without its password.
        url = connection.url.rstrip("/") if connection and strategy.request else None
        where = (strategy.file, strategy.sheet, strategy.table, _meaning(strategy.query), strategy.response.rows)
        rows = (*where, *strategy.response.column_names, *filter(None, [strategy.encoding]))
        precision = precision_of(strategy) if strategy.window else None
        in_local_time = strategy.window and (strategy.window.period or (precision and precision.wall_clock))
        times = (
            config.zone_of(name).key if in_local_time else None,
            strategy.table and strategy.window and strategy.time,
        )
        default_first = int("PAGE" in templates.variables_in(strategy.asks))
        paging = (default_first if strategy.paging.first is None else strategy.paging.first, strategy.response.next)
        parts = (strategy.parts, strategy.parent and (strategy.parent[0], strategy.parent[1].field))
        # A new key may tell apart rows that the old one merged, so those have to be read again.
        config.digests[name] = digest(
            requests, url, rows, times, paging, parts, sorted(map(strategy.path_of, strategy.key))
        )
    return config.digests[name]


def staging_of(config: Config, name: str) -> str:
    """A digest of how keys, times, fields and cells are taken from the rows."""
    strategy = config.strategy(name)
    tables = [dict(config.mappings[table]) for _, table in templates.mappings_in(strategy.fields)]
    times = (strategy.time, strategy.time_format, strategy.window and strategy.window.period, config.zone_of(name).key)
    return digest(strategy.key, times, list(strategy.fields.items()), tables, strategy.deleted_when, config.cells[name])


def load_state(cursor: Cursor, config: Config, name: str) -> State:
    origin = config.start_of(name)
    if (row := cursor.row(_Stored, "ledger.state", strategy=name)) is None:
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
    cursor.run(
        "ledger.save_state",
        strategy=name,
        scope=scope_of(config, name),
        staging=state.staging,
        address=state.address,
        coverage=encode(state.coverage.stretches).decode(),
        revision=state.revision,
        learned=encode(sorted(state.learned)).decode(),
        saved=state.saved and encode(state.saved).decode(),
        inputs=state.inputs,
    )


def inputs_digest(cursor: Cursor, config: Config, name: str) -> str | None:
    """Changes when the rows that this strategy is made from do."""
    names = config.inputs_of(name)
    marks = [(cursor.number("records.last_change", strategy=each), staging_of(config, each)) for each in names]
    return digest(marks) if names else None


def vouched_coverage(cursor: Cursor, config: Config, name: str) -> Coverage:
    """A strategy that is made from others vouches for no time that one of them doesn't."""
    coverage = load_state(cursor, config, name).coverage
    others = {each: vouched_coverage(cursor, config, each) for each in config.inputs_of(name)}
    if not (others and coverage.stretches):
        return coverage
    for each, other in others.items():
        for stretch in other.over(Span(other.origin, max(coverage.frontier, other.frontier))):
            if stretch.status is not Status.COMPLETE:
                reason = General.labelled(each, stretch.reason or Gap.not_over())
                status = Status.OPEN if stretch.start >= other.frontier and other.stretches else stretch.status
                coverage = coverage.weakened(msgspec.structs.replace(stretch, status=status, reason=reason))
    origin = min(other.origin for other in others.values())
    return Coverage(origin, coverage.replacing(Span(BEGINNING, origin), []).stretches)
