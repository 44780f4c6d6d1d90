"""A window's rows on their way into the store.

An API's rows wait packed, and are framed with those of other windows, since making a frame has a fixed cost. Those of a
file or a table are framed at once. A large window waits in a temporary table, which can spill to disk.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import accumulate

import polars as pl

from qsync_tui.basics.frames import bytes_in, filled, in_one_piece
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.grammars.cells import UNREADABLE
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.stage.batches import Batch, Batches, Origin
from qsync_tui.pull.stage.packed_rows import PackedRows
from qsync_tui.pull.stage.row_frames import Framer
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.database import Database

_BYTES_TO_COUNT_A_HASH = 32
_BYTES_BESIDE_A_ROW = 100
_ROW_GROUP = 122_880  # rows, in DuckDB
_PIECE = 10_240  # rows
_SHARE_BESIDE_A_TABLE = 8
_FRAMED_AT_ONCE = 12 << 20  # bytes. Opening nested fields takes ten times as many for a moment


class Spool:
    def __init__(self, database: Database, framer: Framer, span: Span, asked: Span | None, room: int) -> None:
        """`room` is how many bytes of rows it may hold in memory."""
        self.rows = 0
        self.keyless = 0
        self.timeless = 0
        self.lacking: Counter[str] = Counter()  # by required field
        self.names: dict[str, None] | None = {}  # of the rows' fields, while they have all come as columns
        self.is_in_table = False
        self._database = database
        self._framer = framer
        self._origin = Origin(span, asked)
        self._room = room
        self._unframed: list[Batch] = []
        self._packed = 0  # bytes, in those batches
        self._frames: list[pl.DataFrame] = []
        self._held = 0  # bytes, in those frames
        self._key_hashes: list[pl.Series] | None = []  # of every row, wherever it waits, while there is room for them
        self._next_position = 0
        self._open = ExitStack()

    def add(self, batch: Batch) -> None:
        self._unframed.append(batch)
        self.rows += len(batch.rows)
        if isinstance(batch.rows, PackedRows):
            self._packed += int(batch.rows.text.estimated_size()) + _BYTES_BESIDE_A_ROW * len(batch.rows)
        if isinstance(batch.rows, RowBatch) and batch.rows.names is not None and self.names is not None:
            self.names |= dict.fromkeys(batch.rows.names)
        else:
            self.names = None

    @property
    def size(self) -> int:
        """About how many bytes of rows it has in memory."""
        return self._held + self._packed

    @property
    def is_worth_framing(self) -> bool:
        """Rows that came as columns would lose them if they were joined to others."""
        came_as_columns = any(isinstance(batch.rows, RowBatch) for batch in self._unframed[-1:])
        return came_as_columns or self._packed >= min(_FRAMED_AT_ONCE, self._room)

    @staticmethod
    def frame_together(spools: Iterable["Spool"]) -> None:
        """Frames all that waits in these spools, which are of one strategy."""
        some: list[Spool] = []
        for spool in spools:
            some.append(spool)
            if sum(each._packed for each in some) >= _FRAMED_AT_ONCE:
                Spool._frame_at_once(some)
                some = []
        Spool._frame_at_once(some)

    @staticmethod
    def _frame_at_once(spools: Sequence["Spool"]) -> None:
        waiting = [(spool, batch) for spool in spools for batch in spool._unframed]
        if not waiting:
            return
        owners, batches = zip(*waiting, strict=True)
        frame = Batches(owners[0]._framer, batches, [spool._origin for spool in owners]).frame()
        start = 0
        for spool in dict.fromkeys(owners):
            rows = sum(len(batch.rows) for batch in spool._unframed)
            spool._unframed = []
            spool._packed = 0
            spool._take(frame.slice(start, rows))
            start += rows

    def framed(self, batch: Batch) -> pl.DataFrame:
        return Batches(self._framer, [batch], [self._origin]).frame()

    def _take(self, frame: pl.DataFrame) -> None:
        self.keyless += frame["key"].null_count()
        self.timeless += frame["time"].null_count()
        for name in self._framer.strategy.required:
            cell = self._framer.column(name).fill_null("")
            blank = cell.str.strip_chars().is_in(["", "{}"]) | cell.str.starts_with(UNREADABLE)
            self.lacking += Counter({name: frame.filter(blank, ~pl.col("deleted")).height})
        self._hold(frame)

    def _hold(self, frame: pl.DataFrame) -> None:
        self._frames[-1:] = _in_row_groups([*self._frames[-1:], frame])
        self._held += bytes_in(frame)
        if self._key_hashes is not None and self.rows * _BYTES_TO_COUNT_A_HASH <= self._room:
            self._key_hashes.append(frame["key_hash"])
        else:
            self._key_hashes = None
        # Once the table is there, DuckDB's share of the memory is in use, and waiting saves nothing.
        if self._held > (self._room // _SHARE_BESIDE_A_TABLE if self.is_in_table else self._room):
            self._move_to_table()

    def drop_deleted(self, keys: pl.DataFrame) -> None:
        """Drops the rows of each `key` up to its `deleted_at`. The cursor then knows the keys as `listed`."""
        self._move_to_table()
        self.cursor.register("listed", keys)
        self.rows -= self.cursor.number("records.unspool")

    def append(self, frame: pl.DataFrame) -> None:
        """Rows that `framed` gave."""
        self.rows += len(frame)
        self.names = None
        self._hold(frame)

    @cached_property
    def cursor(self) -> Cursor:
        """The one that holds the temporary table, and so must commit it."""
        return self._open.enter_context(self._database.cursor())

    def _move_to_table(self) -> None:
        if self._frames or not self.is_in_table:
            frames = _numbered(self._frames or [self._no_rows()], self._next_position)
            self._next_position += sum(map(len, frames))
            self.cursor.register("batch", *frames)
            self.cursor.run("records.spool", first=not self.is_in_table)
        self._frames = []
        self._held = 0
        self.is_in_table = True

    def _no_rows(self) -> pl.DataFrame:
        return self.framed(Batch(RowBatch.of([]), 0, {}))

    @cached_property
    def has_distinct_keys(self) -> bool:
        """Whether it is known that no key comes twice. It is asked once all the rows are framed."""
        if self._key_hashes is None:
            return False
        return not self._key_hashes or _are_distinct(self._key_hashes)

    @cached_property
    def may_have_copies(self) -> bool:
        if self.has_distinct_keys:
            return False
        return self.is_in_table or not _are_distinct([frame["hash"] for frame in self._frames])

    def finish(self) -> None:
        """Identical rows of one read are numbered. One that two parts list is kept once."""
        if self.may_have_copies or self.is_in_table:
            self._move_to_table()
        if self.may_have_copies:
            self.rows -= self.cursor.number("records.number_copies")

    @staticmethod
    def offer(spools: Sequence["Spool"], cursor: Cursor) -> None:
        """Makes their rows `incoming`, each with its spool's `slot`, from 1. A temporary table is that already."""
        if spools[0].is_in_table:
            return
        frames = [frame for spool in spools for frame in spool._frames] or [spools[0]._no_rows()]
        if len(spools) > 1:
            slots = [filled(slot, spool.rows, pl.Int32) for slot, spool in enumerate(spools, 1)]
            frames = _in_even_pieces(pl.concat(frames).with_columns_seq(slot=pl.concat(slots)))
        cursor.register("incoming", *_numbered(frames))

    @contextmanager
    def closing(self) -> Iterator[None]:
        with self._open:
            yield


def _in_row_groups(frames: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """DuckDB stores a piece of this size as it comes. Others it copies, or writes twice. The last may be shorter."""
    pieces = pl.concat(frames).iter_slices(_ROW_GROUP)
    return [in_one_piece(piece) if len(piece) == _ROW_GROUP else piece for piece in pieces]


def _in_even_pieces(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """Each piece has a fixed cost, but each of DuckDB's threads needs some."""
    return list(frame.iter_slices(_PIECE)) or [frame]


def _are_distinct(hashes: list[pl.Series]) -> bool:
    in_order = pl.concat(hashes).sort(multithreaded=False)  # on several threads it takes twice the work
    return not (in_order.head(-1) == in_order.tail(-1)).any()


def _numbered(frames: list[pl.DataFrame], first: int = 0) -> list[pl.DataFrame]:
    """With each row's `position`."""
    starts = accumulate(map(len, frames[:-1]), initial=first)
    return [frame.rechunk().with_row_index("position", start) for frame, start in zip(frames, starts, strict=True)]
