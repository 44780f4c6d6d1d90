"""What each kind of file gives a table. Columns and documents come from the same cleaned batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from qsync_tui.connectors.files import limits
from qsync_tui.connectors.files.decimals import WithPoints
from qsync_tui.connectors.files.grid import Batches, Grid, untyped
from qsync_tui.connectors.files.header import header_of, places_of
from qsync_tui.connectors.files.json_lines import json_lines
from qsync_tui.connectors.files.parquet import Parquet
from qsync_tui.connectors.files.rows import Rows
from qsync_tui.connectors.files.source import Source
from qsync_tui.connectors.files.wrapping import unwrapped
from qsync_tui.messages import Message


class Asked(NamedTuple):
    wanted: Sequence[str]
    keys: Sequence[str]


class Contents(ABC):
    rows: int
    flat = False

    def columns(self) -> Iterator[pl.DataFrame]:
        return iter(())

    @abstractmethod
    def documents(self) -> Iterator[pl.Series]: ...

    def notes(self) -> list[Message]:
        return []


class JsonContents(Contents):
    def __init__(self, source: Source) -> None:
        self.rows, self._source = source.lines, source

    def documents(self) -> Iterator[pl.Series]:
        for texts in json_lines(self._source):
            yield from (frame.to_series() for frame in texts.to_frame().iter_slices(limits.DOCUMENT_ROWS))


class _Columnar(Contents):
    def __init__(self, file: str, places: dict[str, str], asked: Asked, texts: Sequence[str]) -> None:
        """`texts` are the places that hold text as someone wrote it."""
        self._file, self._places, self._wanted, self._texts = file, places, asked.wanted, texts
        self._keys = [places[name] for name in asked.keys if name in places]
        self.flat = all(name in places for name in asked.wanted)

    @abstractmethod
    def _batches(self, places: Sequence[str]) -> Batches:
        """At least these places."""

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame

    def columns(self) -> Iterator[pl.DataFrame]:
        return self._cleaned(self._wanted)

    def documents(self) -> Iterator[pl.Series]:
        for frame in self._cleaned(list(self._places)):
            yield from (each.to_struct().struct.json_encode() for each in frame.iter_slices(limits.DOCUMENT_ROWS))

    def _cleaned(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        places = list(dict.fromkeys(self._places[name] for name in names))
        texts = [place for place in places if place in self._texts]
        witnesses = [place for place in self._texts if place not in self._keys]
        wanted = {self._places[name]: name for name in self._wanted if name in self._places}
        amounts = [place for place in texts if place not in self._keys]
        batches = unwrapped(self._batches(places), texts)
        evidence = self._batches(witnesses)
        for frame in map(self._finished, WithPoints(batches, evidence, self._file, amounts, wanted, witnesses)()):
            yield pl.DataFrame({name: frame[self._places[name]] for name in names})


class GridContents(_Columnar):
    def __init__(self, grid: Grid, asked: Asked) -> None:
        header = header_of(grid, asked.wanted)
        super().__init__(grid.name, header.places, asked, list(dict.fromkeys(header.places.values())))
        self.rows = max(grid.rows - header.index - 1, 0)
        self._rows = Rows(grid, header, asked.wanted, self._keys)

    def _batches(self, places: Sequence[str]) -> Batches:
        return self._rows

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        return untyped(self._rows.grid, frame)

    def notes(self) -> list[Message]:
        return self._rows.notes


class ParquetContents(_Columnar):
    def __init__(self, source: Source, asked: Asked) -> None:
        self._parquet = parquet = Parquet(source)
        places = places_of(source.name, parquet.headings, asked.wanted)
        super().__init__(source.name, places, asked, [at for at, kind in parquet.kinds.items() if kind == pl.String])
        self.rows = parquet.rows
        self.flat = self.flat and not any(parquet.kinds[places[name]].is_nested() for name in asked.wanted)

    def _batches(self, places: Sequence[str]) -> Batches:
        return partial(self._parquet.batches, places)
