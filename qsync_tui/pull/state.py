"""A strategy's coverage in the store. It holds only while the strategy asks for the same thing."""

import hashlib
from dataclasses import dataclass

import msgspec

from qsync_tui.config.model import Config, request_tree
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.store.database import Cursor


@dataclass(frozen=True)
class State:
    coverage: Coverage
    staging: str
    address: str
    revision: int


def digest(*settings: object) -> str:
    return hashlib.sha256(msgspec.json.encode(settings, enc_hook=str, order="sorted")).hexdigest()[:16]


def scope_of(config: Config, name: str) -> str:
    strategy = config.strategy(name)
    requests = (strategy.request, strategy.deletions and strategy.deletions.request)
    asked = [(request.method, request_tree(request)) for request in requests if request]
    url = strategy.connection and config.settings.connections[strategy.connection].url
    source = (url, strategy.file, strategy.sheet, strategy.response.rows, strategy.parts, config.zone_of(name).key)
    # A new key may tell apart rows that the old one merged, so those have to be read again.
    return digest(asked, source, strategy.key, strategy.deleted_when, config.keeps_twins(name))


def staging_of(config: Config, name: str) -> str:
    strategy = config.strategy(name)
    return digest(strategy.key, strategy.time, strategy.time_format, strategy.fields, config.zone_of(name).key)


def load_state(cursor: Cursor, config: Config, name: str) -> State:
    row = cursor.row("ledger/state", strategy=name)
    holds = row.get("scope") == scope_of(config, name)
    stretches = msgspec.json.decode(row["coverage"], type=tuple[Stretch, ...]) if holds else ()
    staging = row.get("staging") or staging_of(config, name)
    return State(Coverage(config.start_of(name), stretches), staging, row.get("address", ""), row.get("revision", 0))


def save_state(cursor: Cursor, config: Config, name: str, state: State) -> None:
    cursor.run(
        "ledger/save_state",
        strategy=name,
        scope=scope_of(config, name),
        staging=state.staging,
        address=state.address,
        coverage=msgspec.json.encode(state.coverage.stretches).decode(),
        revision=state.revision,
    )
