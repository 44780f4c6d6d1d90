"""What each kind of file gives a table. Columns and documents come from the same cleaned batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import polars as pl

from qsync_tui.connectors.files import limits
from qsync_tui.connectors.files.decimals import SettledNumbers
from qsync_tui.connectors.files.grid import LINE, Batches, Grid, untyped
from qsync_tui.connectors.files.header import header_of, places_of
from qsync_tui.connectors.files.json_lines import json_lines
from qsync_tui.connectors.files.parquet import Parquet
from qsync_tui.connectors.files.rows import Rows
from qsync_tui.connectors.files.source import Source
from qsync_tui.connectors.files.wrapping import unwrapped
from qsync_tui.messages import Message

NUMBER = ""  # a column beside the wanted ones, where a row's line isn't its place among the rows. No heading is empty.


class Asked(NamedTuple):
    wanted: Sequence[str]
    keys: Sequence[str]


class Contents(ABC):
    rows: int
    flat = False
    has_lines = False  # and a quoted cell may span several, so they aren't a spreadsheet's rows

    def columns(self) -> Iterator[pl.DataFrame]:
        return iter(())

    @abstractmethod
    def documents(self) -> Iterator[pl.DataFrame]: ...

    def notes(self) -> list[Message]:
        return []


class JsonContents(Contents):
    def __init__(self, source: Source) -> None:
        self.rows, self._source = source.lines, source

    def documents(self) -> Iterator[pl.DataFrame]:
        for texts in json_lines(self._source):
            yield from texts.to_frame("text").iter_slices(limits.DOCUMENT_ROWS)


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

    def documents(self) -> Iterator[pl.DataFrame]:
        for frame in self._cleaned(list(self._places)):
            for rows in frame.iter_slices(limits.DOCUMENT_ROWS):
                texts = rows.drop(NUMBER, strict=False).to_struct().struct.json_encode()
                yield pl.DataFrame({"text": texts} | ({NUMBER: rows[NUMBER]} if NUMBER in rows else {}))

    def _cleaned(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        places = list(dict.fromkeys(self._places[name] for name in names))
        texts = [place for place in places if place in self._texts]
        witnesses = [place for place in self._texts if place not in self._keys]
        wanted = {self._places[name]: name for name in self._wanted if name in self._places}
        amounts = [place for place in texts if place not in self._keys]
        batches = unwrapped(self._batches(places), texts)
        evidence = self._batches(witnesses)
        for frame in map(self._finished, SettledNumbers(batches, evidence, self._file, amounts, wanted, witnesses)()):
            cells = {name: frame[self._places[name]] for name in names}
            yield pl.DataFrame(cells | ({NUMBER: frame[LINE]} if LINE in frame else {}))


class GridContents(_Columnar):
    def __init__(self, grid: Grid, asked: Asked, notes: Sequence[Message] = ()) -> None:
        self._notes = notes
        header = header_of(grid, asked.wanted)
        super().__init__(grid.name, header.places, asked, list(dict.fromkeys(header.places.values())))
        self.rows = max(grid.rows - header.index - 1, 0)
        self.has_lines = bool(grid.separator)
        self._rows = Rows(grid, header, asked.wanted, self._keys)

    def _batches(self, places: Sequence[str]) -> Batches:
        return self._rows

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        return untyped(self._rows.grid, frame)

    def notes(self) -> list[Message]:
        return [*self._notes, *self._rows.notes]


class ParquetContents(_Columnar):
    def __init__(self, source: Source, asked: Asked) -> None:
        self._parquet = parquet = Parquet(source)
        places = places_of(source.name, parquet.headings, asked.wanted)
        super().__init__(source.name, places, asked, [at for at, kind in parquet.kinds.items() if kind == pl.String])
        self.rows = parquet.rows
        self.flat = self.flat and not any(parquet.kinds[places[name]].is_nested() for name in asked.wanted)

    def _batches(self, places: Sequence[str]) -> Batches:
        return partial(self._parquet.batches, places)
