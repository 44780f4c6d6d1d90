"""The two kinds of line in the journal. Each is one JSON object, which begins with its `entry`."""

import io
from typing import Any

import polars as pl
from msgspec import Struct

from qsync_tui.api.kinds import Action, Event
from qsync_tui.wording.messages import Message

DECIDED: dict[str, Any] = {
    **dict.fromkeys(("kind", "undoes", "side", "key", "id"), pl.String),
    "hash": pl.UInt64,
    "time": pl.Int64,
    "amount": pl.Decimal(38, 18),
    **dict.fromkeys(("currency", "facts"), pl.String),
    "content": pl.UInt64,
    "detail": pl.String,
    "in_scope": pl.Boolean,
    "pair": pl.Int64,
    "how": pl.String,
    "fee": pl.Decimal(38, 18),
}


class Write(Struct):
    """An intent to write one row, or its outcome."""

    entry: str  # unique
    sequence: int  # rises even when the clock doesn't
    made_at: int
    run: int
    delivery: str
    target: str
    system: str | None
    write_path: str | None
    list_path: str | None
    key: str
    row_id: str | None
    event: Event
    step: int
    steps: int
    digest: str
    said: Message | None
    row_hash: int | None = None
    lines: int | None = None


class Signature(Struct):
    start: int
    end: int
    digest: str
    bridge: str  # JSON


class Decision(Struct, omit_defaults=True):
    """An acceptance, a pair or a signature, or the undoing of one. It is filed by its two systems and by name."""

    entry: str
    made_at: int
    actor: str
    action: Action
    name: str
    said: Message
    reason: str
    config: str | None = None
    source: str | None = None
    target: str | None = None
    source_at: str | None = None
    target_at: str | None = None
    settings: str | None = None
    signature: Signature | None = None
    until: int | None = None
    approved_by: str | None = None
    rows: bytes = b""  # a Parquet file with the columns of `DECIDED`, since a signature may be of millions


def packed(rows: pl.DataFrame) -> bytes:
    if rows.is_empty():
        return b""
    file = io.BytesIO()
    rows.select(name for name in DECIDED if name in rows and rows[name].count()).write_parquet(file, statistics=False)
    return file.getvalue()


def unpacked(rows: bytes) -> pl.DataFrame:
    return whole(pl.read_parquet(io.BytesIO(rows)) if rows else pl.DataFrame())


def whole(rows: pl.DataFrame) -> pl.DataFrame:
    """With the columns of `DECIDED`, and no others."""
    empty = pl.DataFrame(schema=DECIDED)
    return pl.concat(
        [empty, rows.select(pl.col(name).cast(kind) for name, kind in DECIDED.items() if name in rows)], how="diagonal"
    )
