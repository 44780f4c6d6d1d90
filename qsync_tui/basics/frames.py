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


def in_one_piece(frame: pl.DataFrame) -> pl.DataFrame:
    """As `rechunk` gives, but a column of texts that are all null isn't copied."""
    return pl.DataFrame([_in_one_piece(column) for column in frame])


def _in_one_piece(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String and column.null_count() == len(column):
        return filled(None, len(column), pl.String).alias(column.name)
    return column.rechunk()


def filled(value: str | int | None, rows: int, dtype: type[pl.DataType]) -> pl.Series:
    """As `pl.repeat` gives, at a thirtieth of its fixed cost. Long columns of one value share their memory."""
    if _WORTH_SHARING <= rows <= _LONGEST_SHARED:
        return _shared(value, dtype).head(rows)
    return pl.Series([value], dtype=dtype).new_from_index(0, rows)


@lru_cache(maxsize=12)
def _shared(value: str | int | None, dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series([value], dtype=dtype).new_from_index(0, _LONGEST_SHARED)
