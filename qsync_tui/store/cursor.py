"""One thread's view of the database. It takes and gives typed values, and its temporary tables end with it."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

import duckdb
import msgspec
import polars as pl

from qsync_tui.api.protocol import decode
from qsync_tui.basics.errors import QsyncError
from qsync_tui.store import queries
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.engine_sentences import Store

Row = TypeVar("Row")
# Each table's column for the English of its `said`, which the views show.
_ENGLISH = {"run_log": "message", "alert_log": "message", "window_log": "reason", "decisions": "what"}
_ENGLISH |= {"audit_log": "detail", "outbox": "detail", "page_log": "error"}
_BETWEEN_TRIES = 0.005  # seconds
_MOST_TRIES = 1000


@dataclass
class Writer:
    lock: threading.RLock = field(default_factory=threading.RLock)
    commits: int = 0
    last_id: int = 0  # the highest id committed since the database was opened
    closed: bool = False
    before: Callable[[], None] = lambda: None
    after: Callable[[], None] = lambda: None

    def require_open(self) -> None:
        if self.closed:
            raise QsyncError(Store.stopping())


class _Frame:
    """Hands a frame over by Arrow's C interface; registering it directly would need pyarrow."""

    def __init__(self, pieces: Sequence[pl.DataFrame]) -> None:
        # Polars would copy every column of a joined frame, if they weren't all in the same pieces.
        self._rows = pl.concat([piece.to_struct() for piece in pieces])

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__(requested_schema)


def typed(values: Any, kind: Any) -> Any:
    return msgspec.convert(values, kind, dec_hook=lambda _, text: decode(text, Message))


class Cursor:
    def __init__(self, connection: duckdb.DuckDBPyConnection, writer: Writer) -> None:
        self.connection = connection
        self._writer = writer
        self._last_id = 0
        self._steady: dict[object, Any] | None = None

    def run(self, query: str, /, **values: Any) -> duckdb.DuckDBPyConnection:
        for statement, bound in queries.statements(query, values):
            self._writer.require_open()
            self.connection.execute(statement, bound)
        return self.connection

    def rows(self, kind: type[Row], query: str, /, **values: Any) -> list[Row]:
        """`kind` is a struct or a named tuple with the columns' names."""
        result = self.run(query, **values)
        names = [column[0] for column in result.description]
        rows = result.fetchall()
        named = rows if issubclass(kind, tuple) else [dict(zip(names, row, strict=True)) for row in rows]
        found: list[Row] = typed(named, list[kind])  # type: ignore[valid-type]
        return found

    def row(self, kind: type[Row], query: str, /, **values: Any) -> Row | None:
        return next(iter(self.rows(kind, query, **values)), None)

    def steady_row(self, kind: type[Row], query: str, /, **values: str) -> Row | None:
        """As `row`, but a transaction that only reads asks once, since it would get the same again."""
        if self._steady is None:
            return self.row(kind, query, **values)
        asked = (query, *values.items())
        if asked not in self._steady:
            self._steady[asked] = self.row(kind, query, **values)
        found: Row | None = self._steady[asked]
        return found

    def one(self, kind: type[Row], query: str, /, **values: Any) -> Row:
        return self.rows(kind, query, **values)[0]

    def column(self, kind: type[Row], query: str, /, **values: Any) -> list[Row]:
        """The first column, without its nulls."""
        rows = self.run(query, **values).fetchall()
        found: list[Row] = typed([row[0] for row in rows if row[0] is not None], list[kind])  # type: ignore[valid-type]
        return found

    def number(self, query: str, /, **values: Any) -> int:
        return next(iter(self.column(int, query, **values)), 0)

    def frame(self, query: str, /, **values: Any) -> pl.DataFrame:
        return self.lazy(query, **values).collect()

    def lazy(self, query: str, /, **values: Any) -> pl.LazyFrame:
        """The result of one statement, as a stream that can be read once. The cursor can run nothing else meanwhile."""
        [(statement, bound)] = queries.statements(query, values)
        self._writer.require_open()
        return pl.scan_arrow_c_stream(self.connection.sql(statement, params=bound or None))

    def batches(self, rows: int, query: str, /, **values: Any) -> Iterator[pl.DataFrame]:
        """At least one, even if it is empty."""
        stream = self.lazy(query, **values)
        count = 0
        for count, batch in enumerate(stream.collect_batches(chunk_size=rows), 1):  # noqa: B007
            self._writer.require_open()
            yield batch
        if not count:
            yield pl.DataFrame(schema=stream.collect_schema())

    def register(self, name: str, *pieces: pl.DataFrame) -> None:
        self.connection.register(name, _Frame(pieces))

    def insert(self, table: str, row: msgspec.Struct | dict[str, Any]) -> None:
        values = row if isinstance(row, dict) else msgspec.structs.asdict(row)
        self.run("store.insert", table=table, row=_with_english(table, values))

    def insert_all(self, table: str, rows: Sequence[dict[str, Any]]) -> None:
        """Rows that have the same columns, in the same order."""
        if not rows:
            return
        self._writer.require_open()
        whole = [_with_english(table, row) for row in rows]
        with self.connection.appender(table, columns=list(whole[0])) as appender:
            appender.append_rows(list(map(queries.stored, row.values())) for row in whole)

    def update(self, table: str, where: Mapping[str, Any], **changes: Any) -> None:
        self.run("store.update", table=table, where=where, changes=_with_english(table, changes))

    def append(self, table: str, frame: pl.DataFrame) -> None:
        self.register("appended", frame)
        self.run("store.append", table=table)

    def next_id(self) -> int:
        return self.next_ids(1)[0]

    def next_ids(self, count: int) -> list[int]:
        """Taken while writing, so ids rise in the order of their commits."""
        ids = sorted(self.column(int, "store.next_id", count=count))
        self._last_id = ids[-1]
        return ids

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A steady view of the data, while others go on writing."""
        self.connection.begin()
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):
                self._roll_back()
            raise
        self.connection.commit()

    def _roll_back(self) -> None:
        try:
            self.connection.rollback()
        except duckdb.ResourceInUseException:  # a streamed result is still open
            self.close()

    def close(self) -> None:
        """Polars reads a streamed result ahead on its own thread, and may go on after its reader has given up."""
        for _ in range(_MOST_TRIES):
            with suppress(duckdb.ResourceInUseException):
                return self.connection.close()
            self.connection.interrupt()
            time.sleep(_BETWEEN_TRIES)
        return self.connection.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        self._steady = {}
        try:
            with self.transaction():
                yield
        finally:
            self._steady = None

    @contextmanager
    def writing(self) -> Iterator[None]:
        # One writer at a time: two transactions that both find a row absent would both insert it.
        with self._writer.lock:
            self._writer.before()
            try:
                with self.transaction():
                    yield
            finally:
                self._writer.after()
            self._writer.commits += 1
            self._writer.last_id = max(self._writer.last_id, self._last_id)


def _with_english(table: str, row: dict[str, Any]) -> dict[str, Any]:
    return (
        row | {_ENGLISH[table]: row["said"] and row["said"].text("en")} if "said" in row and table in _ENGLISH else row
    )
