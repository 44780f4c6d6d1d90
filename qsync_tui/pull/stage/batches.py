"""Rows as a read brought them, and the one frame that is made of many such batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import polars as pl

from qsync_tui.basics.frames import filled
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.grammars.field_columns import FieldColumn, repeated
from qsync_tui.grammars.field_paths import ABSENT
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.stage.packed_rows import PackedRows, unpacked
from qsync_tui.pull.stage.row_frames import Framer, hashed
from qsync_tui.pull.state import part_number


@dataclass(frozen=True)
class Batch:
    rows: RowBatch | PackedRows
    pages: Sequence[int] | int  # each row's page, by its place among all those read for the window
    variables: Mapping[str, Any]
    part: int = 0
    parent: str | None = None
    contested: Sequence[int] = ()  # rows whose key came again later, with another time


class Origin(NamedTuple):
    window: Span
    asked: Span | None  # a little more than the window; None for a read without times


class Batches:
    """Of one strategy. A frame has a fixed cost, so they share one."""

    def __init__(self, framer: Framer, batches: Sequence[Batch], origins: Sequence[Origin]) -> None:
        self._framer = framer
        self._batches = batches
        self._origins = origins
        self._lengths = [len(batch.rows) for batch in batches]
        *self._starts, self._count = accumulate(self._lengths, initial=0)

    def frame(self) -> pl.DataFrame:
        """Their rows in order, with the store's columns."""
        return self._placed(self._framed())

    def _framed(self) -> pl.DataFrame:
        rows = self._rows()
        names = dict.fromkeys(name for batch in self._batches for name in batch.variables)
        frame = self._framer.frame(rows, {name: self._variable(name) for name in names})
        hashes = hashed(rows.texts)
        return frame.with_columns_seq(hash=hashes, key_hash=_key_hashes(frame["key"], hashes))

    def _rows(self) -> RowBatch:
        """Rows that came as columns are framed at once, so they come alone."""
        packs = [batch.rows for batch in self._batches if isinstance(batch.rows, PackedRows)]
        if len(packs) == len(self._batches):
            return unpacked(packs)
        [alone] = self._batches
        assert isinstance(alone.rows, RowBatch)
        return alone.rows

    def _variable(self, name: str) -> FieldColumn:
        values = [batch.variables.get(name, ABSENT) for batch in self._batches]
        if len(values) == 1:
            return repeated(values[0], self._count)
        return FieldColumn.of(values).gather(self._batch_of_row)

    def _placed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With where the rows came from, and how to ask for them again."""
        time, parts = pl.col("time"), self._framer.strategy.parts
        windows = [origin.window for origin in self._origins]
        # A row whose time isn't what the system filters on can be asked for again only by its window.
        has_own_place = self._is_as_asked(time)
        window_start = self._for_each_row([window.start for window in windows], pl.Int64)
        window_end = self._for_each_row([max(window.end, window.start + 2) for window in windows], pl.Int64)
        return frame.with_columns_seq(
            slot=filled(1, self._count, pl.Int32),
            page=self._pages(),
            part=self._for_each_row([part_number(parts[batch.part]) for batch in self._batches], pl.Int32),
            parent=self._for_each_row([batch.parent for batch in self._batches], pl.String),
            copy=filled(0, self._count, pl.Int32),
            gone=filled(False, self._count, pl.Boolean),
            absence=self._absence(),
            place_start=pl.when(has_own_place).then(time).otherwise(window_start),
            place_end=pl.when(has_own_place).then(time + 1).otherwise(window_end),
        )

    def _is_as_asked(self, time: pl.Expr) -> pl.Expr:
        asked = [origin.asked for origin in self._origins]
        start = pl.lit(self._for_each_row([span and span.start for span in asked], pl.Int64))
        end = pl.lit(self._for_each_row([span and span.end for span in asked], pl.Int64))
        return time.is_not_null() & time.is_between(start, end).fill_null(True)

    def _pages(self) -> pl.Series:
        return pl.concat(
            filled(each.pages, rows, pl.Int32) if isinstance(each.pages, int) else pl.Series(each.pages, dtype=pl.Int32)
            for each, rows in zip(self._batches, self._lengths, strict=True)
        ).rechunk()

    def _absence(self) -> pl.Series:
        absence = filled(None, self._count, pl.String)
        starts = zip(self._starts, self._batches, strict=True)
        contested = [start + place for start, batch in starts for place in batch.contested]
        return absence.scatter(contested, "contested") if contested else absence

    def _for_each_row(self, values: Sequence[str | int | None], dtype: type[pl.DataType]) -> pl.Series:
        """From one value for each batch."""
        if len(set(values)) == 1:
            return filled(values[0], self._count, dtype)
        return pl.Series(values, dtype=dtype).gather(self._batch_of_row)

    @cached_property
    def _batch_of_row(self) -> pl.Series:
        return pl.concat([filled(index, rows, pl.UInt32) for index, rows in enumerate(self._lengths)])


def _key_hashes(keys: pl.Series, row_hashes: pl.Series) -> pl.Series:
    hashes = hashed(keys)
    return hashes.fill_null(row_hashes) if keys.has_nulls() else hashes
