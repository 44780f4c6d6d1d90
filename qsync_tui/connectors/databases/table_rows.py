"""A driver's rows as JSON, with every value exact."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import chain, starmap
from typing import Any

import msgspec

from qsync_tui.connectors.row_batch import RowBatch, can_name_a_member

_ENCODER = msgspec.json.Encoder(enc_hook=str)


def readable(value: bytes) -> str:
    """Keys are often kept in binary columns. Those that aren't text become hexadecimal."""
    text = value.decode(errors="surrogateescape")
    return text if text.isprintable() else value.hex()


def tidied(rows: Sequence[Any], padded: Collection[int]) -> Sequence[Any]:
    """`padded` are the places of the columns whose trailing spaces are no part of their values."""
    if not padded and {bytes, Decimal}.isdisjoint(map(type, chain.from_iterable(rows))):
        return rows
    return [[_tidy(value, place in padded) for place, value in enumerate(row)] for row in rows]


def _tidy(value: Any, is_padded: bool) -> Any:
    if isinstance(value, bytes):
        return readable(value)
    if isinstance(value, Decimal):
        return f"{value:f}"  # Python would write a zero of seven decimals or more as 0E-7
    return value.rstrip(" ") if is_padded and isinstance(value, str) else value


def as_batch(names: list[str], rows: Sequence[Any]) -> RowBatch:
    objects: list[Any]
    if not all(map(can_name_a_member, names)):
        objects = [dict(zip(names, row, strict=True)) for row in rows]
    else:
        fields = {f"column{index}": name for index, name in enumerate(names)}
        objects = list(starmap(msgspec.defstruct("Row", fields, rename=fields, gc=False), rows))
    return RowBatch.of(_ENCODER.encode_lines(objects).splitlines(), names)
