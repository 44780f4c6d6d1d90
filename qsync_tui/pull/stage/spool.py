"""A window's rows on their way into the store. A large window waits in a temporary table, which can spill to disk."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec
import polars as pl

from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.grammars.cells import UNREADABLE
from qsync_tui.grammars.field_columns import repeated
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.stage.row_frames import Framer, hashed
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.pull.state import part_number
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.database import Database

_IN_MEMORY = 256 << 20  # bytes


@dataclass(frozen=True)
class Batch:
    raws: Sequence[msgspec.Raw]
    pages: Sequence[int] | int  # each row's page, by its place among all those read for the window
    variables: Mapping[str, Any]
    part: int = 0
    parent: str | None = None
    contested: Sequence[int] = ()  # rows whose key came again later, with another time


class Spool:
    def __init__(self, database: Database, stager: Stager, span: Span, asked: Span | None) -> None:
        self.rows = self.keyless = self.timeless = 0
        self.lacking: Counter[str] = Counter()  # by required field
        self._database, self._stager, self._span, self._asked = database, stager, span, asked
        self.names: dict[str, None] | None = {}  # of the rows' fields, while they have all come as columns
        self._framer = Framer(stager)
        self._frames: list[pl.DataFrame] = []
        self._open = ExitStack()
        self._cursor: Cursor | None = None
        self._in_table = False

    def framed(self, batch: Batch) -> pl.DataFrame:
        rows = RowBatch.of(batch.raws)
        self.names = None if rows.names is None or self.names is None else self.names | dict.fromkeys(rows.names)
        variables = {name: repeated(value, len(rows)) for name, value in batch.variables.items()}
        frame, hashes = self._framer.frame(rows, variables), hashed(rows.texts)
        frame = frame.with_columns(data=rows.texts, hash=hashes, key_hash=hashed(frame["key"]).fill_null(hashes))
        time, span = pl.col("time"), self._span
        # A row whose time isn't what the system filters on can be asked for again only by its window.
        placed = time.is_not_null() if self._asked is None else time.is_between(*self._asked)
        pages = (
            pl.lit(batch.pages, pl.Int32) if isinstance(batch.pages, int) else pl.Series(batch.pages, dtype=pl.Int32)
        )
        return frame.with_columns(
            position=pl.int_range(self.rows, self.rows + pl.len()),
            page=pages,
            part=pl.lit(part_number(self._stager.strategy.parts[batch.part]), pl.Int32),
            parent=pl.lit(batch.parent, pl.String),
            copy=pl.lit(0, pl.Int32),
            gone=False,
            absence=pl.when(pl.int_range(pl.len()).is_in(list(batch.contested))).then(pl.lit("contested")),
            place_start=pl.when(placed).then(time).otherwise(span.start),
            place_end=pl.when(placed).then(time + 1).otherwise(max(span.end, span.start + 2)),
        )

    def add(self, batch: Batch) -> None:
        if not batch.raws:
            return
        frame = self.framed(batch)
        self.keyless += frame["key"].null_count()
        self.timeless += frame["time"].null_count()
        for field in self._stager.strategy.required:
            cell = self._framer.column(field).fill_null("")
            blank = cell.str.strip_chars().is_in(["", "{}"]) | cell.str.starts_with(UNREADABLE)
            self.lacking += Counter({field: frame.filter(blank, ~pl.col("deleted")).height})
        self.append(frame)

    def append(self, frame: pl.DataFrame) -> None:
        self._frames.append(frame.with_columns(position=pl.int_range(self.rows, self.rows + pl.len())))
        self.rows += len(frame)
        if sum(each.estimated_size() for each in self._frames) > _IN_MEMORY:
            self._flush()

    def drop_keys(self, keys: pl.DataFrame) -> None:
        self._flush()
        self.cursor.register("listed", keys)
        self.rows -= self.cursor.number("records.unspool")

    @property
    def cursor(self) -> Cursor:
        """The one that holds the temporary table, and so must commit it."""
        self._cursor = self._cursor or self._open.enter_context(self._database.cursor())
        return self._cursor

    def _flush(self) -> None:
        if self._frames or not self._in_table:
            self.cursor.register("batch", self._held())
            self.cursor.run("records.spool", first=not self._in_table)
        self._frames, self._in_table = [], True

    def _held(self) -> pl.DataFrame:
        return pl.concat(self._frames) if self._frames else self.framed(Batch([], 0, {}))

    def finish(self) -> None:
        """Makes the rows `incoming`. Identical rows of one read are numbered; one that two parts list is kept once."""
        held = None if self._in_table else self._held()
        if held is not None and held["hash"].n_unique() == len(held):
            self.cursor.register("incoming", held)
        else:
            self._flush()
            self.rows -= self.cursor.number("records.number_copies")

    @contextmanager
    def closing(self) -> Iterator["Spool"]:
        with self._open:
            yield self
