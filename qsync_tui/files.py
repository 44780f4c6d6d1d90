"""Reading text as people save it, and replacing a file without ever leaving half of one."""

import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qsync_tui.display.sentences.files import File
from qsync_tui.display.sentences.general import General
from qsync_tui.errors import UsageError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030")
_LEAST_CONFIDENCE = 0.005  # two Chinese characters score above 0.01; other text that happens to be valid GBK, 0.002
_WORD = re.compile(rb"(?s)(?:[\x80-\xff].?)+")
_SAMPLE = 1 << 18
_users_umask: int | None = None


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        return content.decode(encoding_of(content))
    except OSError as error:
        raise UsageError(General.cant_read(path, error.strerror)) from None
    except UnicodeDecodeError as error:
        raise undecodable(str(path), error) from None


def encoding_of(content: bytes) -> str:
    """The encoding that chardet finds. Where it has no answer, decoding as UTF-8 names the line at fault."""
    if not (first := _WORD.search(content)):
        return "utf-8"
    import chardet  # with its models it takes 70 ms, which ASCII can spare

    # Digits and repeats drown its statistics, so it gets each word once. UTF-16, full of NULs, can't be cut up so.
    sample = content[first.start() : first.start() + _SAMPLE]
    sample = sample if b"\0" in sample[:1024] else b" ".join(dict.fromkeys(_WORD.findall(sample)))
    sample = b" " + sample if first.start() else sample  # a byte order mark counts only at the start
    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False)
    return found["encoding"] if found["encoding"] and found["confidence"] >= _LEAST_CONFIDENCE else "utf-8"


def undecodable(name: str, error: UnicodeDecodeError, first_line: int = 1) -> UsageError:
    return UsageError(File.bad_encoding(name, str(first_line - 1 + len(error.object[: error.start + 1].splitlines()))))


def keep_new_files_private() -> None:
    """For the engine, whose files hold the books. What it writes for others still follows the user's umask."""
    global _users_umask
    _users_umask = os.umask(0o077)


@contextmanager
def replacing(path: Path, mode: int = 0o666, *, folders: bool = False) -> Iterator[Path]:
    """Yields a scratch file that takes the place of `path` once it is whole."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.part")
    try:
        for folder in reversed([each for each in path.parents if not each.exists()]) if folders else ():
            folder.mkdir(exist_ok=True)
            _share(folder, 0o777)
        scratch.touch(mode)
        _share(scratch, mode)
        if path.exists():
            shutil.copymode(path, scratch)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise UsageError(General.cant_write(path, error.strerror or error)) from None
    finally:
        if scratch.exists():
            scratch.unlink()


def _share(path: Path, mode: int) -> None:
    if _users_umask is not None:
        path.chmod(mode & ~_users_umask)
