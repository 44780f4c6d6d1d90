"""Signing a range off, and noticing when its rows change afterwards."""

import hashlib
from typing import NamedTuple
from zoneinfo import ZoneInfo

from msgspec import Struct

from qsync_tui.api.base import public_json
from qsync_tui.api.kinds import Action, Role
from qsync_tui.api.reconciling import SignOff
from qsync_tui.config.model import Config, cells_of_side
from qsync_tui.context import Context
from qsync_tui.display.sentences.reconciling import Check
from qsync_tui.messages import Message
from qsync_tui.pull.state import digest, load_state, staging_of
from qsync_tui.reconcile.stored.sides import column_of, key_columns
from qsync_tui.reconcile.stored.snapshots import Snapshot
from qsync_tui.spans import Span
from qsync_tui.store.cursor import Cursor
from qsync_tui.times import local, show_span

_MOST_KEYS = 200


class _Side(NamedTuple):
    role: str
    strategy: str
    label: str
    columns: list[str | None]


class Signed(Struct):
    id: int
    reconciliation: str
    start: int
    end: int
    settings: str
    through: int
    changed: int
    changed_keys: list[str]

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def said(self, zone: ZoneInfo) -> Message:
        return Check.changed_since_signed(self.reconciliation, show_span(self.span, zone, "%Y-%m-%d"), self.changed)


class _Line(Struct):
    id: int
    reconciliation: str
    start_time: int
    end_time: int
    actor: str
    reason: str
    made_at: int
    digest: str
    bridge: str
    settings: str
    through: int
    changed: int = 0
    changed_keys: list[str] = []


class _Changes(Struct):
    rows: int
    keys: list[str]


def _sides(config: Config, name: str) -> list[_Side]:
    pair = config.reconciliation(name)
    return [
        _Side(
            role.value,
            side.strategy,
            [*key_columns(config, side), "key"][0],
            [column_of(config, side.strategy, cell) for cell in cells_of_side(pair, side)],
        )
        for role, side in zip(Role, pair.sides, strict=True)
    ]


def _settings(config: Config, name: str) -> str:
    return digest([(staging_of(config, side.strategy), side.columns) for side in _sides(config, name)])


def sign_off(context: Context, name: str, snapshot: Snapshot, span: Span, reason: str) -> SignOff:
    """Of the rows as `snapshot` saw them, whatever has been pulled since."""
    config, now, bridge = context.config, context.clock.now(), public_json(snapshot.summary.bridge).decode()
    with context.database.write() as cursor:
        id = cursor.next_id()
        [rows] = cursor.column(
            str, "sign_offs.keep_rows", id=id, sides=_sides(config, name), through=snapshot.through, **span._asdict()
        )
        signature = hashlib.sha256(f"{span.start} {span.end} {rows} {bridge}".encode()).hexdigest()
        cursor.insert(
            "sign_off_log",
            _Line(
                id,
                name,
                *span,
                context.actor,
                reason,
                now,
                signature,
                bridge,
                _settings(config, name),
                snapshot.through,
            ),
        )
        context.audit(cursor, Action.SIGN_OFF, Check.signed(name, show_span(span, config.zone, "%Y-%m-%d"), reason))
    return SignOff(id, context.actor, reason, local(now, config.zone), signature)


def changed_since_signing(context: Context) -> list[Signed]:
    """Looks again only at ranges in which some row has come, gone or been missed."""
    config, found = context.config, []
    with context.database.read() as cursor:
        signed = [
            each
            for each in cursor.rows(Signed, "sign_offs.standing")
            if each.reconciliation in config.settings.reconciliations
        ]
        looked = [(each, _look_again(cursor, config, each)) for each in signed]
    for each, through in looked:
        if through:
            with context.database.write() as cursor:
                cursor.update(
                    "sign_off_log",
                    {"id": each.id},
                    through=through,
                    changed=each.changed,
                    changed_keys=each.changed_keys,
                )
        found += [each] if each.changed else []
    return found


def _look_again(cursor: Cursor, config: Config, signed: Signed) -> int | None:
    """Brings `signed` up to date, and returns as of which window; None if there was no need."""
    sides = _sides(config, signed.reconciliation)
    states = [load_state(cursor, config, side.strategy) for side in sides]
    through = max(state.revision for state in states)
    if through <= signed.through or any(
        state.staging != staging_of(config, side.strategy) for state, side in zip(states, sides, strict=True)
    ):
        return None
    values = {"start": signed.start, "end": signed.end, "through": through}
    if signed.changed or cursor.number(
        "sign_offs.touched", strategies=[side.strategy for side in sides], since=signed.through, **values
    ):
        by = "facts" if signed.settings == _settings(config, signed.reconciliation) else "hash"
        changes = cursor.one(_Changes, "sign_offs.changes", id=signed.id, sides=sides, by=by, most=_MOST_KEYS, **values)
        signed.changed, signed.changed_keys = changes.rows, changes.keys
    return through
