"""The bytes of a file, or of a member of a zip or gzip. They can be read any number of times."""

import codecs
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from gzip import BadGzipFile
from pathlib import Path
from typing import IO
from zipfile import BadZipFile

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import Encoding, encoding_of, undecodable
from qsync_tui.connectors.files import file_limits
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.file_sentences import File
from qsync_tui.wording.sentences.general_sentences import General

_UNICODE = ("utf-8", "utf-8-sig", "utf-16")
_DAMAGE = (BadZipFile, BadGzipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError)
_REFUSED_BY_POLARS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


class NoTable(UsageError):
    """The wanted table isn't here, though another sheet or member may hold it."""


class NoColumn(NoTable):
    def __init__(self, said: Message, column: str) -> None:
        super().__init__(said)
        self.column = column


@dataclass(frozen=True)
class Source:
    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    path: Path | None = None
    named_encoding: Encoding | None = None

    def chunks(self, size: int) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, size), b"")

    def whole(self, limit: int) -> bytes:
        check_size(self.name, self.size, limit)
        return b"".join(self.chunks(file_limits.BLOCK_BYTES))

    def whole_text(self, limit: int) -> bytes:
        """As valid UTF-8."""
        check_size(self.name, self.size, limit)
        content = b"".join(self.text())
        try:
            content.decode()
        except UnicodeDecodeError as error:
            raise undecodable(self.name, error) from None
        return content

    @cached_property
    def encoding(self) -> str:
        named = self.named_encoding
        if named and not named.unless_unicode:
            return named.name
        found = encoding_of(self._first_text())
        return named.name if named and found not in _UNICODE else found or "utf-8"

    def _first_text(self) -> bytes:
        """From where the file first has more than ASCII, to the end of a line."""
        with self.open() as stream:
            chunks = iter(partial(stream.read, file_limits.SAMPLE_BYTES), b"")
            first = next((chunk for chunk in chunks if not chunk.isascii()), b"")
            return first + next(chunks, b"") + stream.readline(file_limits.LINE_BYTES)

    def text(self, size: int = file_limits.BLOCK_BYTES) -> Iterator[bytes]:
        """The text as UTF-8. Broken characters stay broken, for the reader that counts lines to refuse."""
        chunks = self.chunks(size)
        if self.encoding.startswith("utf-8"):
            yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            yield from chunks
        else:
            decoded = codecs.iterdecode(chunks, self.encoding, "surrogateescape")
            yield from (text.encode(errors="surrogatepass") for text in decoded)

    @cached_property
    def head(self) -> bytes:
        return next(self.text(file_limits.HEAD_BYTES), b"")

    @property
    def lines(self) -> int:
        """An estimate, from the lines in the head."""
        return len(self.head.splitlines()) * max(self.size, file_limits.HEAD_BYTES) // file_limits.HEAD_BYTES

    def blocks(self) -> Iterator[bytes]:
        """The text in pieces that end where a line does. A last line with no line end is a piece of its own."""
        rest = b""
        for chunk in self.text(file_limits.BLOCK_BYTES):
            # A last CR may be half of a CRLF.
            if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
                yield b"".join([rest, memoryview(chunk)[:end]])
                rest = b""
            rest += chunk[end:]
            if len(rest) > file_limits.LINE_BYTES:
                raise UsageError(File.long_line(self.name, file_limits.LINE_BYTES // file_limits.MB))
        if rest := rest.removesuffix(b"\x1a"):  # DOS ends a file so
            yield rest


def source_of(path: Path, encoding: Encoding | None = None) -> Source:
    if not path.is_file():
        raise UsageError(File.no_such_file(path))
    saved = path.stat()

    @contextmanager
    def opened() -> Iterator[IO[bytes]]:
        with path.open("rb") as stream:
            yield stream
        # What one pass learnt of the header and the columns must hold in the next.
        if ((now := path.stat()).st_mtime_ns, now.st_size) != (saved.st_mtime_ns, saved.st_size):
            raise UsageError(File.changed(path))

    return Source(str(path), saved.st_size, opened, path, encoding)


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise UsageError(File.too_large(name, -(-size // file_limits.MB), limit // file_limits.MB))


def damaged(name: str, cause: object) -> UsageError:
    return UsageError(File.damaged(name, str(cause).partition("\n")[0] or type(cause).__name__))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns what the system and the libraries say of a file into a refusal."""
    try:
        yield
    except (*_DAMAGE, *_REFUSED_BY_POLARS) as error:
        raise damaged(name, error) from None
    except OSError as error:
        raise UsageError(General.cant_read(name, error.strerror or error)) from None
