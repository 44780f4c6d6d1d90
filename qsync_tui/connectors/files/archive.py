"""The files in a zip, and the one in a gzip."""

import gzip
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO, cast
from zipfile import ZipFile, ZipInfo

from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import encoding_of
from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.file_bytes import Source, check_size
from qsync_tui.wording.sentences.file_sentences import File

_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_GZIP = b"\x1f\x8b\x08"
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.|~\$)[^./]|/$")
_SUMMARY = re.compile(r"汇总|匯總|(?<![a-z])(summary|totals)(?![a-z])", re.IGNORECASE)


def entries(source: Source) -> list[ZipInfo]:
    with source.open() as stream, ZipFile(stream) as archive:
        return archive.infolist()


def check_entries(source: Source, limit: int) -> None:
    """`zipfile` unpacks no more than an entry declares, so the declared sizes can be trusted."""
    listed = entries(source)
    if any(entry.flag_bits & _ENCRYPTED for entry in listed):
        raise UsageError(File.locked(source.name))
    check_size(source.name, sum(entry.file_size for entry in listed), _plausible(source, limit))


def _plausible(source: Source, limit: int) -> int:
    return min(limit, max(source.size * file_limits.ZIP_RATIO, file_limits.ZIP_RATIO_FREE_BYTES))


def gunzipped(source: Source) -> Source:
    """The source itself, if it is no gzip. A gzip's own word on its size can't be trusted, so it is measured."""
    if next(source.chunks(len(_GZIP)), b"") != _GZIP:
        return source
    inner = replace(source, open=partial(_inflated, source), path=None)
    size, limit = 0, _plausible(source, file_limits.ZIP_BYTES)
    for chunk in inner.chunks(file_limits.BLOCK_BYTES):
        size += len(chunk)
        if size > limit:
            raise UsageError(File.unpacks_too_large(source.name, limit // file_limits.MB))
    return replace(inner, size=size)


@contextmanager
def _inflated(source: Source) -> Iterator[IO[bytes]]:
    with source.open() as stream, gzip.open(stream) as inflated:
        yield cast(IO[bytes], inflated)


def members(source: Source) -> dict[str, Source]:
    check_entries(source, file_limits.ZIP_BYTES)
    files = [(_name(entry), entry) for entry in entries(source) if not _LITTER.search(entry.filename)]
    if len(files) > file_limits.ZIP_MEMBERS:
        raise UsageError(File.too_many_members(source.name, file_limits.ZIP_MEMBERS))
    if twice := [name for name, count in Counter(name for name, _ in files).items() if count > 1]:
        raise UsageError(File.several_members(source.name, twice[0]))
    return {name: gunzipped(_member(source, name, entry)) for name, entry in files}


def _member(source: Source, name: str, entry: ZipInfo) -> Source:
    opened = partial(_opened, source, entry)
    return replace(source, name=f"{source.name}/{name}", size=entry.file_size, open=opened, path=None)


def is_summary(name: str) -> bool:
    return bool(_SUMMARY.search(name.rpartition("/")[2]))


def _name(entry: ZipInfo) -> str:
    """Chinese Windows writes names in GBK, and doesn't say so."""
    written = entry.filename.encode("utf-8" if entry.flag_bits & _NAMED_IN_UTF8 else "cp437", "replace")
    return written.decode(encoding_of(written) or "utf-8", "replace")


@contextmanager
def _opened(source: Source, entry: ZipInfo) -> Iterator[IO[bytes]]:
    with source.open() as stream, ZipFile(stream) as archive, archive.open(entry) as member:
        yield member
