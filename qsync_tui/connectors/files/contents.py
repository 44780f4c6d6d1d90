"""What each kind of file gives a table. Columns and documents come from the same cleaned batches."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.bank_statements import COLUMNS, Statement, doubts_about, entries_of
from qsync_tui.connectors.files.data_rows import Rows
from qsync_tui.connectors.files.decimals import SettledNumbers
from qsync_tui.connectors.files.file_bytes import Source
from qsync_tui.connectors.files.grid import LINE, NO_RESULT, Batches, Grid, Sieve, places, sieved, untyped
from qsync_tui.connectors.files.header import header_of, places_of
from qsync_tui.connectors.files.header_rows import header_rows
from qsync_tui.connectors.files.json_lines import json_lines
from qsync_tui.connectors.files.merged_cells import filled_down
from qsync_tui.connectors.files.own_totals import OwnTotals
from qsync_tui.connectors.files.parquet import Parquet
from qsync_tui.connectors.files.stated_balances import stated_balances
from qsync_tui.connectors.files.wrapping import unwrapped
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.connectors.source import StatedBalance
from qsync_tui.grammars import exact_json
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.file_sentences import File

NUMBER = ""  # a column beside the wanted ones, where a row's line isn't its place among the rows. No heading is empty.
_FLATTENED_AT_ONCE = 10_000


class Asked(NamedTuple):
    wanted: Sequence[str]
    keys: Sequence[str]
    amounts: Sequence[str]


class Contents(ABC):
    rows: int
    flat = False
    statements: Sequence[Statement] = ()
    has_lines = False  # and a quoted cell may span several, so they aren't a spreadsheet's rows

    def columns(self) -> Iterator[pl.DataFrame]:
        return iter(())

    def every_column(self, sieve: Sieve | None) -> Iterator[pl.DataFrame]:
        for batch in self.documents():
            for start in range(0, len(batch), _FLATTENED_AT_ONCE):
                yield flattened(batch["text"].slice(start, _FLATTENED_AT_ONCE))

    @abstractmethod
    def documents(self) -> Iterator[pl.DataFrame]: ...

    def row_batches(self) -> Iterator[RowBatch]:
        return (RowBatch(batch["text"]) for batch in self.documents())

    def notes(self) -> list[Message]:
        return []

    def doubts(self) -> list[Message]:
        return []

    def balances(self) -> list[StatedBalance]:
        return []


def flattened(documents: Iterable[str]) -> pl.DataFrame:
    """Each value that lies in no list, as text, in a column named by its path."""
    rows = [exact_json.leaves(_without_lists(exact_json.loads(text))) for text in documents]
    return pl.DataFrame(rows, dict.fromkeys((path for row in rows for path in row), pl.String))


def _without_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {name: _without_lists(item) for name, item in value.items() if not isinstance(item, list)}


class JsonContents(Contents):
    def __init__(self, source: Source) -> None:
        self.rows = source.lines
        self._source = source

    def documents(self) -> Iterator[pl.DataFrame]:
        for texts in json_lines(self._source):
            yield from texts.to_frame("text").iter_slices(file_limits.DOCUMENT_ROWS)


class _Columnar(Contents):
    def __init__(self, file: str, places: dict[str, str], asked: Asked, texts: Sequence[str]) -> None:
        """`texts` are the places that hold text as someone wrote it."""
        self._file = file
        self._places = places
        self._wanted = asked.wanted
        self._texts = texts
        self._keys = [places[name] for name in asked.keys if name in places]
        self._wanted_at = {places[name]: name for name in asked.wanted if name in places}
        self.flat = all(name in places for name in asked.wanted)

    @abstractmethod
    def _batches(self, places: Sequence[str], sieve: Sieve | None = None) -> Batches:
        """At least these places."""

    def _unmerged(self, batches: Batches) -> Batches:
        return batches

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame

    def columns(self) -> Iterator[pl.DataFrame]:
        return self._named(self._wanted)

    def every_column(self, sieve: Sieve | None) -> Iterator[pl.DataFrame]:
        def by_places(frame: pl.DataFrame) -> pl.Series:
            assert sieve
            return sieve(pl.DataFrame({name: frame[place] for name, place in self._places.items()}))

        frames = self._named(list(self._places), by_places if sieve else None)
        return (frame.drop(NUMBER, strict=False).select(pl.col(pl.String)) for frame in frames)

    def documents(self) -> Iterator[pl.DataFrame]:
        for frame in self._named(list(self._places)):
            for rows in frame.iter_slices(file_limits.DOCUMENT_ROWS):
                texts = rows.drop(NUMBER, strict=False).to_struct().struct.json_encode()
                yield pl.DataFrame({"text": texts} | ({NUMBER: rows[NUMBER]} if NUMBER in rows else {}))

    def row_batches(self) -> Iterator[RowBatch]:
        for frame in self._named(list(self._places)):
            size = max(file_limits.STAGED_CELLS // frame.width, 1)
            yield from map(RowBatch.of_frame, frame.drop(NUMBER, strict=False).iter_slices(size))

    def _named(self, names: Sequence[str], sieve: Sieve | None = None) -> Iterator[pl.DataFrame]:
        for frame in self._cleaned(list(dict.fromkeys(self._places[name] for name in names)), sieve):
            cells = {name: frame[self._places[name]] for name in names}
            yield pl.DataFrame(cells | ({NUMBER: frame[LINE]} if LINE in frame else {}))

    def _cleaned(self, places: Sequence[str], sieve: Sieve | None = None) -> Iterator[pl.DataFrame]:
        texts = [place for place in places if place in self._texts]
        witnesses = [place for place in self._texts if place not in self._keys]
        amounts = [place for place in texts if place not in self._keys]
        batches = self._unmerged(unwrapped(self._batches(places, sieve), texts))
        evidence = self._batches(witnesses)
        settled = SettledNumbers(batches, evidence, self._file, amounts, self._wanted_at, witnesses)
        return map(self._finished, settled())


class GridContents(_Columnar):
    def __init__(self, grid: Grid, asked: Asked, notes: Sequence[Message] = ()) -> None:
        self._notes = notes
        header = header_of(grid, header_rows(grid, asked.wanted, asked.keys), asked.wanted)
        super().__init__(grid.name, header.places, asked, list(dict.fromkeys(header.places.values())))
        self.rows = max(grid.rows - header.rows.last - 1, 0)
        self.has_lines = bool(grid.separator)
        self._rows = Rows(grid, header, asked.wanted, self._keys)
        self._headings = {place: self._rows.header[int(place)] for place in self._texts if place not in self._keys}
        self._amounts = [header.places[name] for name in asked.amounts if name in header.places]

    def _batches(self, places: Sequence[str], sieve: Sieve | None = None) -> Batches:
        return partial(self._rows, sieve)

    def _unmerged(self, batches: Batches) -> Batches:
        has_merges = bool(self._rows.grid.merges)
        return partial(filled_down, batches, self._rows, self._headings, self._amounts) if has_merges else batches

    def _finished(self, frame: pl.DataFrame) -> pl.DataFrame:
        grid = self._rows.grid
        if grid.separator:
            return frame
        for place, name in self._wanted_at.items():
            for line in frame.filter(pl.col(place) == NO_RESULT)[LINE].head(1):
                raise UsageError(File.formula_without_result(grid.name, str(line), name))
        return untyped(grid, frame)

    def notes(self) -> list[Message]:
        return [*self._notes, *self._rows.notes]

    def doubts(self) -> list[Message]:
        rows = self._rows
        totals = OwnTotals(
            self._file, self._headings, self._wanted_at, self._amounts, rows.asides, rows.kept, self._cleaned
        )
        return totals.doubts()

    def balances(self) -> list[StatedBalance]:
        return stated_balances(self._file, self._rows.asides, self._rows.kept)


class StatementContents(_Columnar):
    def __init__(self, file: str, statements: Sequence[Statement], asked: Asked) -> None:
        super().__init__(file, places_of(file, COLUMNS, asked.wanted), asked, texts=())
        self.statements = statements
        self._entries = entries_of(statements)
        self._entries.columns = places(len(COLUMNS))
        self.rows = len(self._entries)

    def _batches(self, places: Sequence[str], sieve: Sieve | None = None) -> Batches:
        return sieved(partial(self._entries.iter_slices, file_limits.BATCH_ROWS), sieve)

    def notes(self) -> list[Message]:
        not_booked = sum(statement.not_booked for statement in self.statements)
        return [File.not_booked(self._file, not_booked)] if not_booked else []

    def doubts(self) -> list[Message]:
        return list(doubts_about(self.statements))


class ParquetContents(_Columnar):
    def __init__(self, source: Source, asked: Asked) -> None:
        self._parquet = parquet = Parquet(source)
        places = places_of(source.name, parquet.headings, asked.wanted)
        super().__init__(source.name, places, asked, [at for at, kind in parquet.kinds.items() if kind == pl.String])
        self.rows = parquet.rows
        self.flat = self.flat and not any(parquet.kinds[places[name]].is_nested() for name in asked.wanted)

    def _batches(self, places: Sequence[str], sieve: Sieve | None = None) -> Batches:
        return sieved(partial(self._parquet.batches, places), sieve)
