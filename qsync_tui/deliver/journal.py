"""The journal: a line for each intent and outcome, in a file beside the config that outlives any database.

Lines are only added. The database keeps a copy, which answers questions and travels in backups, and each is made whole
again from the other.
"""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import msgspec
import polars as pl
from msgspec import Struct

from qsync_tui.api.base import decode, encode
from qsync_tui.api.kinds import Event
from qsync_tui.context import Context
from qsync_tui.display.sentences.delivering import Sending
from qsync_tui.errors import QsyncError
from qsync_tui.messages import Message
from qsync_tui.store.cursor import Cursor

_AT_ONCE = 50_000
_NUMBERS = ("sequence", "made_at", "run", "step", "steps")


class Line(Struct):
    entry: str  # unique
    sequence: int  # rises even when the clock doesn't
    made_at: int
    run: int
    delivery: str
    target: str
    system: str | None
    write_path: str | None
    list_path: str | None
    key: str
    row_id: str | None
    event: Event
    step: int
    steps: int
    digest: str
    said: Message | None


class _Mark(Struct):
    start: int
    entry: str


def path_of(context: Context) -> Path:
    return context.config.path.with_name("qsync.journal")


def append(path: Path, lines: Sequence[Line]) -> None:
    """On the disk when this returns."""
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            size = file.seek(0, os.SEEK_END)
            torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" * torn + b"".join(encode(line) + b"\n" for line in lines))
            file.flush()
            os.fsync(file.fileno())
        if not size:
            os.fsync(folder := os.open(path.parent, os.O_RDONLY))
            os.close(folder)
    except OSError as error:
        raise QsyncError(Sending.no_journal(path, error.strerror)) from None


def _lines(file: BinaryIO, start: int) -> Iterator[tuple[int, Line]]:
    """A line that a crash cut short is left out: its request never went, or else its intent stands."""
    file.seek(start)
    for text in file:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            yield start, decode(text, Line)
        start += len(text)


def sync(context: Context) -> None:
    path = path_of(context)
    with context.database.read() as cursor:
        mark = cursor.row(_Mark, "journal.mark")
        if not (path.exists() or cursor.number("journal.last_sequence")):
            return
    try:
        if _next_entries(path, mark) != [mark and mark.entry]:
            with context.database.writer.lock:
                _copy(context, path)
    except OSError as error:
        raise QsyncError(Sending.no_journal(path, error.strerror)) from None


def _next_entries(path: Path, mark: _Mark | None) -> list[str]:
    if not (mark and path.exists()):
        return []
    with path.open("rb") as file:
        return [line.entry for _, line in islice(_lines(file, mark.start), 2)]


def _copy(context: Context, path: Path) -> None:
    with context.database.read() as cursor:
        mark = cursor.row(_Mark, "journal.mark")
        if not (mark and _next_entries(path, mark)[:1] == [mark.entry]):  # not the file that was last copied
            mark = None
            _restore(cursor, path)
    with path.open("rb") as file:
        lines = _lines(file, mark.start if mark else 0)
        while batch := list(islice(lines, _AT_ONCE)):
            with context.database.write() as cursor:
                cursor.register("lines", _frame([line for _, line in batch]))
                cursor.run("journal.copy", start=batch[-1][0], entry=batch[-1][1].entry)


def _restore(cursor: Cursor, path: Path) -> None:
    append(path, [])
    with path.open("rb") as file:
        held = {line.entry for _, line in _lines(file, 0)}
    append(
        path,
        [line for line in cursor.rows(Line, "journal.all", columns=Line.__struct_fields__) if line.entry not in held],
    )


def _frame(lines: list[Line]) -> pl.DataFrame:
    schema = {name: pl.Int64 if name in _NUMBERS else pl.String for name in (*Line.__struct_fields__, "detail")}
    rows = [
        (
            *msgspec.to_builtins(msgspec.structs.astuple(it)[:-1]),
            it.said and encode(it.said).decode(),
            it.said and it.said.text("en"),
        )
        for it in lines
    ]
    return pl.DataFrame(rows, schema, orient="row")


@asynccontextmanager
async def held(context: Context) -> AsyncIterator[None]:
    """One run sends at a time, among all the configs that share the journal."""
    async with context.turns.locks["deliver"]:
        folder = os.open(path_of(context).parent, os.O_RDONLY)
        try:
            while not _taken(folder):  # noqa: ASYNC110 (another process holds it)
                await asyncio.sleep(0.1)
            yield
        finally:
            os.close(folder)


def _taken(folder: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
