"""What Polars frames and columns cost, and how to spare that."""

from functools import lru_cache

import polars as pl

_VIEW = 16  # bytes that each text takes beside its characters
_WORTH_SHARING = 50_000  # rows
_LONGEST_SHARED = 1 << 19


def bytes_in(frame: pl.DataFrame) -> int:
    """About how much memory it takes. A column of nulls is taken to be shared."""
    nulls = frame.null_count().row(0)
    texts = sum(kind == pl.String and count < len(frame) for kind, count in zip(frame.dtypes, nulls, strict=True))
    return int(frame.estimated_size()) + _VIEW * len(frame) * texts


def filled(value: str | int | None, rows: int, dtype: type[pl.DataType]) -> pl.Series:
    """As `pl.repeat` gives, at a thirtieth of its fixed cost. Long columns of one value share their memory."""
    if _WORTH_SHARING <= rows <= _LONGEST_SHARED:
        return _shared(value, dtype).head(rows)
    return pl.Series([value], dtype=dtype).new_from_index(0, rows)


@lru_cache(maxsize=12)
def _shared(value: str | int | None, dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series([value], dtype=dtype).new_from_index(0, _LONGEST_SHARED)
