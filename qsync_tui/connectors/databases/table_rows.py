"""A driver's rows as JSON, with every value exact."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from itertools import chain, starmap
from math import isfinite
from typing import Any

import msgspec
import polars as pl

from qsync_tui.connectors.row_batch import RowBatch, can_name_a_member

_ENCODER = msgspec.json.Encoder(enc_hook=str)


def readable(value: bytes) -> str:
    """Keys are often kept in binary columns. Those that aren't text become hexadecimal."""
    text = value.decode(errors="surrogateescape")
    return text if text.isprintable() else value.hex()


def tidied(rows: Sequence[Any], padded: Collection[int]) -> Sequence[Any]:
    """`padded` are the places of the columns whose trailing spaces are no part of their values."""
    kinds = set(map(type, chain.from_iterable(rows)))
    floats = (value for value in chain.from_iterable(rows) if type(value) is float) if float in kinds else ()
    if not padded and kinds.isdisjoint({bytes, Decimal}) and all(map(isfinite, floats)):
        return rows
    return [[_tidy(value, place in padded) for place, value in enumerate(row)] for row in rows]


def _tidy(value: Any, is_padded: bool) -> Any:
    if isinstance(value, bytes):
        return readable(value)
    if isinstance(value, Decimal):
        return f"{value:f}"  # Python would write a zero of seven decimals or more as 0E-7
    if isinstance(value, float) and not isfinite(value):
        return str(Decimal(value))  # JSON would have null, which counts as no money
    return value.rstrip(" ") if is_padded and isinstance(value, str) else value


def narrowed(rows: Sequence[Any], places: Collection[int]) -> Sequence[Any]:
    """The doubles at these places were 32-bit floats, so 12345.669921875 is 12345.67."""
    columns = list(zip(*rows, strict=True))
    for place in places:
        columns[place] = tuple(pl.Series(columns[place], dtype=pl.Float32).cast(pl.String).cast(pl.Float64))
    return list(zip(*columns, strict=True))


def with_question_marks(rows: Sequence[Any]) -> set[int]:
    """The places of the columns that have any."""
    texts = ("".join(value for value in column if type(value) is str) for column in zip(*rows, strict=True))
    return {place for place, text in enumerate(texts) if "?" in text}


def as_batch(names: list[str], rows: Sequence[Any]) -> RowBatch:
    objects: list[Any]
    if not all(map(can_name_a_member, names)):
        objects = [dict(zip(names, row, strict=True)) for row in rows]
    else:
        fields = {f"column{index}": name for index, name in enumerate(names)}
        objects = list(starmap(msgspec.defstruct("Row", fields, rename=fields, gc=False), rows))
    return RowBatch.of(_ENCODER.encode_lines(objects).splitlines(), names)
