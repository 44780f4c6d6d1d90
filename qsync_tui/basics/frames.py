"""What Polars frames and columns cost, and how to spare that."""

from collections.abc import Callable
from functools import lru_cache

import polars as pl

_VIEW = 16  # bytes that each text takes beside its characters
_WORTH_SHARING = 50_000  # rows
_LONGEST_SHARED = 1 << 19
_FEW_LISTS = 4  # rows for each list


def bytes_in(frame: pl.DataFrame) -> int:
    """About how much memory it takes. A column of nulls is taken to be shared."""
    nulls = frame.null_count().row(0)
    texts = sum(kind == pl.String and count < len(frame) for kind, count in zip(frame.dtypes, nulls, strict=True))
    return int(frame.estimated_size()) + _VIEW * len(frame) * texts


def lean(rows: pl.DataFrame) -> pl.DataFrame:
    """A column of nulls takes no room once it is a literal."""
    nulls = zip(rows.schema.items(), rows.null_count().row(0), strict=True)
    return rows.with_columns(pl.lit(None, kind).alias(name) for (name, kind), count in nulls if count == len(rows))


def in_one_piece(frame: pl.DataFrame) -> pl.DataFrame:
    """As `rechunk` gives, but a column of one value is shared. Arrow has no literals, so `lean` would spare nothing."""
    return pl.DataFrame(
        [
            filled(each[0], len(each), type(each.dtype)).alias(each.name) if _has_one_value(each) else each.rechunk()
            for each in frame
        ]
    )


def _has_one_value(column: pl.Series) -> bool:
    if column.has_nulls():
        return column.null_count() == len(column)
    return column.dtype.is_integer() and column[0] == column[-1] and column.min() == column.max()


def with_lists(rows: pl.DataFrame, lists: pl.DataFrame, on: str) -> pl.DataFrame:
    """A left join, in the rows' order, that is safe where a list may be long.

    Polars takes room for a list of the average length in every row, matched or not. Nulls bring the average down.
    """
    are_few = len(lists) * _FEW_LISTS < len(rows)
    padded = pl.concat([lists, lists.clear(len(rows))], rechunk=True) if are_few else lists
    return rows.join(padded, on=on, how="left", maintain_order="left")


def in_one_text(texts: pl.Expr, separator: str) -> pl.Expr:
    """An aggregate. `str.join` goes through the groups one by one, which takes five times as long."""
    return texts.implode().list.join(separator)


def by_distinct(values: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """As `read` would give for the whole column, but it sees each value once, and no null."""
    distinct = values.drop_nulls().unique()
    table = pl.DataFrame({"value": distinct, "read": read(distinct)})
    return values.to_frame("value").join(table, on="value", how="left", maintain_order="left")["read"]


def filled(value: str | int | None, rows: int, dtype: type[pl.DataType]) -> pl.Series:
    """As `pl.repeat` gives, at a thirtieth of its fixed cost. Long columns of one value share their memory."""
    if _WORTH_SHARING <= rows <= _LONGEST_SHARED:
        return _shared(value, dtype).head(rows)
    return pl.Series([value], dtype=dtype).new_from_index(0, rows)


@lru_cache(maxsize=24)
def _shared(value: str | int | None, dtype: type[pl.DataType]) -> pl.Series:
    return pl.Series([value], dtype=dtype).new_from_index(0, _LONGEST_SHARED)
