"""The journal's file. Lines are only ever added to it."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from qsync_tui.api.protocol import decode, encode
from qsync_tui.basics.errors import QsyncError
from qsync_tui.context import Context
from qsync_tui.journal.lines import Decision, Write
from qsync_tui.wording.sentences.delivery_sentences import Sending

_BETWEEN_TRIES = 0.1  # seconds


class Mark(NamedTuple):
    """Where a line lies in the file."""

    start: int
    stop: int
    entry: str


def path_of(context: Context) -> Path:
    return context.config.path.with_name("qsync.journal")


def append(path: Path, lines: Iterable[Write | Decision]) -> None:
    """On the disk when this returns."""
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # a long line takes several writes, and another config may be adding one
            size = file.seek(0, os.SEEK_END)
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                file.write(b"\n")  # a crash cut the last line short
            file.writelines(encode(line) + b"\n" for line in lines)
            file.flush()
            os.fsync(file.fileno())
        if not size:
            _sync_folder(path.parent)
    except OSError as error:
        raise QsyncError(Sending.no_journal(path, error.strerror)) from None


def _sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def read(path: Path, start: int = 0) -> Iterator[tuple[Mark, Write | Decision]]:
    """A line that a crash cut short is left out.

    If it was an intent, its request never went; if it was an outcome, the intent before it keeps the row in doubt.
    """
    with path.open("rb") as file:
        file.seek(start)
        for text in file:
            if line := _decoded(text):
                yield Mark(start, start + len(text), line.entry), line
            start += len(text)


def _decoded(text: bytes) -> Write | Decision | None:
    for kind in (Write, Decision):
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            line: Write | Decision = decode(text, kind)
            return line
    return None


def has_line(path: Path, mark: Mark) -> bool:
    if not path.exists() or path.stat().st_size < mark.stop:
        return False
    with path.open("rb") as file:
        file.seek(mark.start)
        return mark.entry.encode() in file.read(100)


@asynccontextmanager
async def held(context: Context) -> AsyncIterator[None]:
    """One run sends at a time, among all the configs that share the journal."""
    async with context.turns.locks["deliver"]:
        folder = os.open(path_of(context).parent, os.O_RDONLY)
        try:
            while not _taken(folder):  # noqa: ASYNC110 (another process holds it)
                await asyncio.sleep(_BETWEEN_TRIES)
            yield
        finally:
            os.close(folder)


def _taken(folder: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
