"""The database: opened once, read from any thread, written by one at a time."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb
import polars as pl

from qsync_tui.basics.errors import QsyncError
from qsync_tui.store import queries
from qsync_tui.store.cursor import Cursor, Writer
from qsync_tui.wording.messages import Plain, Sentence
from qsync_tui.wording.sentences.engine_sentences import Store
from qsync_tui.wording.sentences.finding_sentences import Detail, Near

_SETTINGS = {
    "storage_compatibility_version": "v1.5.0",
    "autoinstall_known_extensions": "false",  # users' servers are often offline
    "autoload_known_extensions": "false",
}
_HEADERS = 3 * 4096  # bytes; they name the database and its last checkpoint


class StoreError(QsyncError):
    """The disk or memory ran out, or the file was taken away. Nothing uncommitted was kept."""


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path) -> None:
        self.path = path
        self.writer = Writer(before=self._require_in_place, after=self._note_headers)
        self.broken = False  # DuckDB gave up on the file; only reopening it helps
        self._connection = connection
        self._cursors: set[duckdb.DuckDBPyConnection] = set()
        self._file = os.open(path, os.O_RDONLY)  # closed last: closing any descriptor of the file drops its lock
        self._note_headers()

    @classmethod
    def open(cls, path: Path, memory: int = 1 << 30, scratch: Path | None = None) -> "Database":
        """SQL can reach no file outside the folder `scratch`."""
        database = cls(_connect(path, memory), path)
        with database.read() as cursor:
            version = _format_of(cursor, path)
        for number, migration in enumerate(queries.migrations()[version:], version + 1):
            with database.write() as cursor:
                cursor.run(migration)
                cursor.run("store.set_version", version=number)
        sentences = [
            each for group in (Plain, Detail, Near) for each in vars(group).values() if isinstance(each, Sentence)
        ]
        with database.write() as cursor:
            said = Store.interrupted()
            english = {each.code: each.en for each in sentences}
            cursor.run(
                "store.opened", said=said, message=said.text("en"), codes=[*english], english=[*english.values()]
            )
            cursor.next_id()  # so that `last_id` starts above everything stored
        with database.cursor() as cursor:
            cursor.run("store.lock_down", allowed=[str(scratch)] if scratch else [])
        return database

    @property
    def in_place(self) -> bool:
        """Whether the path still leads to the file that is open, with nothing copied over it."""
        try:
            if not os.path.samestat(self.path.stat(), os.fstat(self._file)):
                return False
        except OSError:
            return False
        if not self.writer.lock.acquire(blocking=False):
            return True  # a write is under way, and makes this check itself
        try:
            return os.pread(self._file, _HEADERS, 0) == self._headers
        finally:
            self.writer.lock.release()

    def write_back(self) -> None:
        """Sends to the disk what a long transaction has written so far, so that its commit has little to wait for."""
        with suppress(OSError):  # the commit will meet the same error
            os.fsync(self._file)

    def _note_headers(self) -> None:
        self._headers = os.pread(self._file, _HEADERS, 0)

    def _require_in_place(self) -> None:
        if not self.in_place:
            raise StoreError(Store.replaced(self.path))

    @contextmanager
    def cursor(self) -> Iterator[Cursor]:
        try:
            self.writer.require_open()
            with closing(Cursor(self._connection.cursor(), self.writer)) as cursor:
                self._cursors.add(cursor.connection)
                try:
                    yield cursor
                finally:
                    self._cursors.remove(cursor.connection)
        except (duckdb.Error, pl.exceptions.ComputeError) as error:  # Polars passes on those of a streamed result
            if "Out of Memory" in str(error):
                raise StoreError(Store.out_of_memory(_first_line(error))) from None
            if not isinstance(error, duckdb.IOException | duckdb.TransactionException | duckdb.FatalException):
                raise
            self.broken |= isinstance(error, duckdb.FatalException)
            raise StoreError(Store.cant_write(self.path, _first_line(error))) from None

    @contextmanager
    def read(self) -> Iterator[Cursor]:
        with self.cursor() as cursor, cursor.reading():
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
        with self.writer.lock:
            if not self.in_place:
                self._withdraw_log()
                return  # closing would write to, and delete, files that are now another database's
            with suppress(duckdb.Error):  # on a full disk the write-ahead log keeps the commits
                self._connection.close()
            os.close(self._file)

    def _withdraw_log(self) -> None:
        """This database's write-ahead log must not be replayed onto the file that took its place."""
        log = Path(f"{self.path}.wal")
        for descriptor in Path("/proc/self/fd").iterdir():
            with suppress(OSError):
                if descriptor.samefile(log):
                    log.replace(f"{log}.of-the-replaced-file")


def _connect(path: Path, memory: int) -> duckdb.DuckDBPyConnection:
    if "?" in str(path):
        raise QsyncError(Store.question_mark(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            with duckdb.connect(path, read_only=True, config=dict(_SETTINGS)) as untouched:
                _format_of(Cursor(untouched, Writer()), path)
        # Each checkpoint compresses the last rows again, so there are as few as the memory allows.
        sizes = {"memory_limit": f"{memory}B", "checkpoint_threshold": f"{memory // 5}B"}
        connection = duckdb.connect(path, config={**_SETTINGS, **sizes})
    except (duckdb.Error, OSError) as error:
        if holder := re.search(r"PID (\d+)", str(error)):
            raise QsyncError(Store.held(path, holder[1])) from None
        raise QsyncError(Store.cant_open(path, _first_line(error))) from None
    for file in (path, Path(f"{path}.wal")):
        with suppress(OSError):
            file.chmod(0o600)
    return connection


def _format_of(cursor: Cursor, path: Path) -> int:
    tables = set(cursor.column(str, "store.tables"))
    if tables and not {"format", "versions"} <= tables:
        raise QsyncError(Store.foreign(path))
    version = cursor.number("store.version") if tables else 0
    if version > (known := len(queries.migrations())):
        raise QsyncError(Store.newer(path, version, known))
    return version


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
