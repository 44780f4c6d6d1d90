"""Few enough rows to look at, and yet the same documents on both sides.

The first rows of two large files may have nothing in common. So the smaller side gives its first rows, and the larger
is read on until enough of their partners have turned up. Where the two are in opposite orders that means all of it,
so a sieve spares the reader the rows that can be no partners.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import polars as pl

from qsync_tui.connectors.files.grid import Sieve
from qsync_tui.inference.column_kinds import Column, columns_of

_SAMPLE_ROWS = 10_000
_ENOUGH_PARTNERS = 300
_MANY_VALUES = 0.05  # of its rows. A column with fewer can't lead to a document
_WRAPPING = " \t\r\n\xa0\u3000`'=\""  # what a reader may yet take off a cell


class Batches(NamedTuple):
    rows: int  # about how many
    frames: Callable[[Sieve], Iterable[pl.DataFrame]]  # with every column as text. It needn't heed the sieve


class _Sought:
    """A sieve that keeps every row, until it is told what to look for."""

    def __init__(self) -> None:
        self._names: Collection[str] = ()
        self._values = pl.Series()

    def look_for(self, values: pl.Series, names: Collection[str]) -> None:
        self._names = names
        self._values = values.str.strip_chars(_WRAPPING).implode()

    def __call__(self, frame: pl.DataFrame) -> pl.Series:
        if not self._names:
            return pl.repeat(True, len(frame), eager=True)
        cells = pl.DataFrame(frame[name] for name in self._names)
        return cells.select(pl.any_horizontal(pl.all().str.strip_chars(_WRAPPING).is_in(self._values))).to_series()


@dataclass(frozen=True)
class Sample:
    source: list[Column]
    target: list[Column]
    is_partial: bool


def sampled(source: Batches, target: Batches, rows: int = _SAMPLE_ROWS, *, at_once: bool = False) -> Sample:
    """`at_once` says that the two sides can be read on two threads."""
    small, large = sorted((source, target), key=lambda side: side.rows)
    sought = _Sought()
    with ThreadPoolExecutor() as threads:
        each = threads.map if at_once else map
        (first, _), (head, rest) = each(lambda side: _head(iter(side.frames(sought)), rows), (small, large))
    ours = columns_of(first)
    is_partial = len(head) == rows
    partners = _partners(ours, head, rest, sought) if is_partial else ()
    theirs = columns_of(pl.concat([head, *partners], how="diagonal"))
    return Sample(ours, theirs, is_partial) if small is source else Sample(theirs, ours, is_partial)


def _head(frames: Iterator[pl.DataFrame], most: int) -> tuple[pl.DataFrame, Iterator[pl.DataFrame]]:
    """The first rows, and all the others."""
    rows = pl.DataFrame()
    for frame in frames:
        rows = pl.concat([rows, frame], how="diagonal") if rows.width else frame
        if len(rows) >= most:
            break
    return rows.head(most), chain([rows.slice(most)], frames)


def _partners(
    ours: list[Column], head: pl.DataFrame, rest: Iterator[pl.DataFrame], sought: _Sought
) -> Iterator[pl.DataFrame]:
    """The later rows that share an identifying value with `ours`."""
    leads, theirs = _leads(ours), _leads(columns_of(head))
    if not (leads and theirs):
        return
    values = pl.concat(column.text.drop_nulls() for column in leads).unique().implode()
    sought.look_for(values.explode(), [column.name for column in theirs])
    found = {column.name: int(column.text.is_in(values).sum()) for column in theirs}
    deciding = [each.name for each in _likeliest_keys(theirs) if not _is_chance(each, found[each.name], ours[0])]
    enough = min(_ENOUGH_PARTNERS, len(ours[0].text) // 2)
    for frame in rest:
        yield _rows_sharing(frame, values, found, most=len(head))
        if any(found[name] >= enough for name in deciding):
            return


def _likeliest_keys(columns: list[Column]) -> list[Column]:
    """A customer's number may be shared by many rows that are no partners, so only these say when to stop."""
    most_unique = max(column.uniqueness for column in columns)
    return [column for column in columns if column.uniqueness >= most_unique * 0.9]


def _is_chance(column: Column, sharing: int, ours: Column) -> bool:
    """Whether so many rows share a value only because there are few values, as with 50,000 customers.

    Such values meet those of another sample twice as often as they repeat in their own. That is doubled, to be safe.
    """
    return 0 < sharing <= len(ours.text) * min(4 * (1 - column.uniqueness), 0.5)


def _rows_sharing(frame: pl.DataFrame, values: pl.Series, found: dict[str, int], most: int) -> pl.DataFrame:
    """`found` counts the rows that each column has brought so far, and none brings more than `most`."""
    kept = pl.repeat(False, len(frame), eager=True)
    for name in found.keys() & frame.columns:
        shares = frame[name].str.strip_chars().is_in(values).fill_null(False)
        shares &= shares.cum_sum() + found[name] <= most
        found[name] += int(shares.sum())
        kept |= shares
    return frame.filter(kept)


def _leads(columns: list[Column]) -> list[Column]:
    plain = (column for column in columns if not (column.is_money or column.is_counter or column.is_time))
    return [column for column in plain if column.uniqueness >= _MANY_VALUES]
