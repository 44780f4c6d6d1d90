"""What the target shows of the documents that a delivery sends in batches."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from msgspec import Struct

from qsync_tui.config.model import Config
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.amounts import read_number
from qsync_tui.grammars.field_paths import dig
from qsync_tui.pull.stage.row_reader import count_of
from qsync_tui.reconcile.stored.sides import key_column, live_rows
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.outbox import Last


class _Borne(Struct):
    """A row of the target that bears a key."""

    key: str
    is_deleted: bool
    is_absent: bool
    document: str


def lines_in(document: Any, arrived: str) -> int | None:
    """None where the field neither lists nor counts anything."""
    count = read_number(count_of(dig(document, arrived)) or "0")
    return int(count) if count is not None and count % 1 == 0 else None


def lacking_lines(cursor: Cursor, config: Config, name: str, unfinished: Sequence[Last]) -> set[str]:
    """The keys whose document may lack detail rows: its batches stopped, or it shows fewer than were acknowledged."""
    paths = [it.batches.arrived for it in config.deliveries_of(name).values() if it.batches and it.batches.arrived]
    stopped = {last.key for last in unfinished if last.may_lack_lines}
    sent = {last.key: last.lines for last in unfinished if last.lines and last.landed == last.steps and paths}
    borne = _bearing(cursor, config, name, [*stopped, *sent])
    live = [row for row in borne if not row.is_deleted]
    # A fee or a delivery note may bear the key too, so one whole document is enough.
    whole = {row.key for row in live if row.key in sent and _most_lines(row, paths) >= sent[row.key]}
    # A target may store a key in its own way, and a rule or a person then pairs the half that it has.
    unlisted = list(stopped - {row.key for row in borne})
    still_due = live_rows(cursor, config, config.reconciliation(name).source, unlisted)
    return {row.key for row in live} - (whole - stopped) | still_due.keys()


def withdrawn(cursor: Cursor, config: Config, name: str, keys: list[str]) -> set[str]:
    """The keys of which the target has voided or deleted a document."""
    return {row.key for row in _bearing(cursor, config, name, keys) if row.is_deleted or row.is_absent}


def _most_lines(row: _Borne, paths: list[str]) -> int:
    document = exact_json.loads(row.document)
    return max(lines_in(document, path) or 0 for path in paths)


def _bearing(cursor: Cursor, config: Config, name: str, keys: list[str]) -> list[_Borne]:
    target = config.reconciliation(name).target
    if not (keys and target.key):
        return []
    cursor.register("among", pl.DataFrame({"key": keys}))
    return cursor.rows(_Borne, "sides.bearing", strategy=target.strategy, key=key_column(config, target))
