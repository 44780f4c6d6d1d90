"""The database: opened once, read from any thread, written by one at a time."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from qsync_tui.errors import QsyncError
from qsync_tui.store import queries

_STORAGE = {
    "storage_compatibility_version": "v1.5.0",
    "autoinstall_known_extensions": "false",
    "checkpoint_threshold": "48MB",
}
_SCRATCH_MEMORY = "700MB"  # the files being compared are in memory too
_BATCH = 20_000


class StoreError(QsyncError):
    """The disk or memory ran out. Nothing uncommitted was kept."""


class _Frame:
    """Hands a frame over by Arrow's C interface; registering it directly would need pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._frame.__arrow_c_stream__(requested_schema)


@dataclass
class _Writer:
    lock: threading.Lock = field(default_factory=threading.Lock)
    commits: int = 0
    last_id: int = 0  # the highest id committed since the database was opened
    closed: bool = False

    def require_open(self) -> None:
        if self.closed:
            raise QsyncError("The engine is stopping. Run the command again.")


class Cursor:
    """One thread's view of the database. Its temporary tables end with it."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, writer: _Writer) -> None:
        self.connection = connection
        self._writer = writer
        self._last_id = 0

    def run(self, query: str, /, **values: Any) -> duckdb.DuckDBPyConnection:
        for statement, bound in queries.statements(query, values):
            self._writer.require_open()
            self.connection.execute(statement, bound)
        return self.connection

    def rows(self, query: str, /, **values: Any) -> list[dict[str, Any]]:
        result = self.run(query, **values)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def row(self, query: str, /, **values: Any) -> dict[str, Any]:
        """The first row; empty where there is none."""
        return next(iter(self.rows(query, **values)), {})

    def value(self, query: str, /, **values: Any) -> Any:
        rows = self.run(query, **values).fetchall()
        return rows[0][0] if rows else None

    def stream(self, query: str, /, **values: Any) -> Iterator[tuple[Any, ...]]:
        """The cursor can run nothing else until the last row is taken."""
        result = self.run(query, **values)
        while batch := result.fetchmany(_BATCH):
            self._writer.require_open()
            yield from batch

    def frame(self, query: str, /, **values: Any) -> pl.DataFrame:
        """The whole result of a query of one statement, held outside DuckDB's memory limit."""
        [(statement, bound)] = queries.statements(query, values)
        self._writer.require_open()
        return pl.DataFrame(self.connection.sql(statement, params=bound or None))

    def register(self, name: str, frame: pl.DataFrame) -> None:
        self.connection.register(name, _Frame(frame))

    def insert(self, table: str, row: Mapping[str, Any]) -> None:
        self.run("store/insert", table=table, row=row)

    def update(self, table: str, where: Mapping[str, Any], changes: Mapping[str, Any]) -> None:
        self.run("store/update", table=table, where=where, changes=changes)

    def append(self, table: str, frame: pl.DataFrame) -> None:
        self.register("appended", frame)
        self.run("store/append", table=table)

    def next_id(self) -> int:
        """Taken while writing, so ids rise in the order of their commits."""
        self._last_id = int(self.value("store/next_id"))
        return self._last_id

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """A steady view of the data, while others go on writing."""
        self.connection.begin()
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):
                self.connection.rollback()
            raise
        self.connection.commit()

    @contextmanager
    def writing(self) -> Iterator[None]:
        # One writer at a time: two transactions that both find a row absent would both insert it.
        with self._writer.lock:
            with self.transaction():
                yield
            self._writer.commits += 1
            self._writer.last_id = max(self._writer.last_id, self._last_id)


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path) -> None:
        self.path = path
        self.writer = _Writer()
        self.broken = False  # DuckDB gave up on the file; only reopening it helps
        self._connection = connection
        self._cursors: set[duckdb.DuckDBPyConnection] = set()

    @classmethod
    def open(cls, path: Path, memory: str = "2GB", backups: Path | None = None) -> "Database":
        """SQL can reach no file outside the folder `backups`."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                with duckdb.connect(path, read_only=True) as untouched:
                    _format_of(Cursor(untouched, _Writer()), path)
            database = cls(duckdb.connect(path, config={**_STORAGE, "memory_limit": memory}), path)
        except (duckdb.Error, OSError) as error:
            if holder := re.search(r"PID (\d+)", str(error)):
                raise QsyncError(f"{path} is held by another program, process {holder[1]}. Close it first.") from None
            raise QsyncError(f"Can't open {path}: {_first_line(error)}") from None
        with database.read() as cursor:
            version = _format_of(cursor, path)
        for number, migration in enumerate(queries.migrations()[version:], version + 1):
            with database.write() as cursor:
                cursor.run(migration)
                cursor.run("store/set_version", version=number)
        with database.write() as cursor:
            cursor.run("ledger/mark_interrupted")
            cursor.next_id()  # so that `last_id` starts above everything stored
        with database.cursor() as cursor:
            cursor.run("store/lock_down", allowed=[str(backups)] if backups else [])
        return database

    @classmethod
    def scratch(cls, folder: Path) -> "Database":
        """Without tables, in memory, spilling into `folder`."""
        settings = {**_STORAGE, "memory_limit": _SCRATCH_MEMORY, "temp_directory": str(folder)}
        return cls(duckdb.connect(config=dict(settings)), folder)

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        try:
            with self._connection.cursor() as connection:
                self._cursors.add(connection)
                try:
                    yield Cursor(connection, self.writer)
                finally:
                    self._cursors.remove(connection)
        except duckdb.OutOfMemoryException as error:
            raise StoreError(f"DuckDB needs more than the `memory` setting allows: {_first_line(error)}") from None
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            self.broken |= isinstance(error, duckdb.FatalException)
            raise StoreError(f"Can't write to {self.path}. Is the disk full? {_first_line(error)}") from None

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        with self.cursor() as cursor, cursor.transaction():
            yield cursor

    @contextmanager
    def write(self) -> Iterator[Cursor]:
        with self.cursor() as cursor, cursor.writing():
            yield cursor

    def close(self) -> None:
        """Cuts short whatever is still running: a cancelled job's thread could go on for minutes."""
        self.writer.closed = True
        for connection in list(self._cursors):
            with suppress(duckdb.Error):
                connection.interrupt()
        with self.writer.lock, suppress(duckdb.Error):  # on a full disk the write-ahead log keeps the commits
            self._connection.close()


def _format_of(cursor: Cursor, path: Path) -> int:
    tables = {row["table_name"] for row in cursor.rows("store/tables")}
    if tables and not {"format", "versions"} <= tables:
        raise QsyncError(f"{path} is another program's database. Point `database` at a new file.")
    version: int = cursor.value("store/version") if tables else 0
    if version > (known := len(queries.migrations())):
        raise QsyncError(f"{path} has format {version}, from a newer qsync; this one reads up to {known}. Upgrade.")
    return version


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
