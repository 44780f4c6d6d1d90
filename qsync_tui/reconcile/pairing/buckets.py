"""A side's rows, dealt by key into buckets small enough to pair in the processor's cache. Large sides go to disk."""

import io
import os
import tempfile
from pathlib import Path
from typing import IO

import polars as pl

from qsync_tui.basics.frames import bytes_in, lean

_HASH = pl.col("key").hash(1)


class Buckets:
    def __init__(self, count: int, memory: int, scratch: Path | None) -> None:
        self.count, self._room, self._scratch = count, memory, scratch
        self._held: list[list[pl.DataFrame | tuple[int, int]]] = [[] for _ in range(count)]
        self._empty = pl.DataFrame()
        self._file: IO[bytes] | None = None

    def add(self, rows: pl.DataFrame) -> None:
        """Each row gets its `key_hash`."""
        # Rows with no key have no partner to share a bucket with.
        own_number = pl.int_range(pl.len(), dtype=pl.UInt64)
        rows = (
            lean(rows)
            .rechunk()
            .with_columns(key_hash=pl.when(pl.col("key").is_null()).then(own_number).otherwise(_HASH))
        )
        self._empty = rows.clear()
        self._room -= bytes_in(rows)
        numbers = (rows["key_hash"] % self.count).cast(pl.UInt16).to_frame("bucket").with_row_index()
        places = numbers.lazy().group_by("bucket").agg("index").collect()  # twice as quick as `partition_by`
        for number, own in zip(places["bucket"], places["index"], strict=True):
            self._held[number].append(rows[own])
        if self._room < 0:  # all of them, which leaves the room for the rows that need a closer look
            self._held = [[*map(self._written, parts)] for parts in self._held]

    def number_of_key(self) -> pl.Expr:
        return _HASH % self.count

    def _written(self, part: pl.DataFrame | tuple[int, int]) -> tuple[int, int]:
        if not isinstance(part, pl.DataFrame):
            return part
        self._file = self._file or tempfile.TemporaryFile(dir=self._scratch, buffering=0)  # noqa: SIM115 (closed by `close`)
        start = self._file.tell()
        part.write_ipc(self._file)
        return start, self._file.seek(0, os.SEEK_END) - start

    def get(self, number: int, columns: list[str] | None = None) -> pl.DataFrame:
        parts = (self._read(part, columns) for part in self._held[number] or [self._empty])
        return pl.concat(parts).rechunk()

    def _read(self, part: pl.DataFrame | tuple[int, int], columns: list[str] | None) -> pl.DataFrame:
        if isinstance(part, pl.DataFrame):
            return part.select(columns) if columns else part
        assert self._file
        return pl.read_ipc(io.BytesIO(os.pread(self._file.fileno(), part[1], part[0])), columns=columns).select(
            columns or pl.all()
        )

    def close(self) -> None:
        self._held.clear()
        if self._file:
            self._file.close()
