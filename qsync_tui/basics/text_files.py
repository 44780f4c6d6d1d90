"""Reading text as people save it, and replacing a file without ever leaving half of one."""

import codecs
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from qsync_tui.basics.errors import UsageError
from qsync_tui.wording.sentences.config_sentences import Setting
from qsync_tui.wording.sentences.file_sentences import File
from qsync_tui.wording.sentences.general_sentences import General

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs", "cp949", "cp932", "cp1252")
_LEAST_CONFIDENCE = 0.005  # UTF-8 with one broken character scores 0.002, as Windows-1252
# What lies between separators and digits. Only in UTF-16, and in GB18030's four bytes, are those part of a character.
_LETTER = rb'[^\t\n\r",:;<>0-9]'
_WORDS = re.compile(rb"%b+(?:(?<=[\x81-\xfe])[0-9][\x81-\xfe][0-9]%b*)*" % (_LETTER, _LETTER))
_users_umask: int | None = None


class Encoding(NamedTuple):
    """As the operator named it."""

    name: str
    unless_unicode: bool = False  # it was named for two files at once, and one of them may plainly be UTF-8


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        return content.decode(encoding_of(content) or "utf-8")
    except OSError as error:
        raise UsageError(General.cant_read(path, error.strerror)) from None
    except UnicodeDecodeError as error:
        raise undecodable(str(path), error) from None


def encoding_of(content: bytes) -> str | None:
    """The encoding that chardet finds, if any. Reading other text as UTF-8 names the line at fault."""
    if content.isascii():
        return "utf-8"
    import chardet  # with its models it takes 70 ms

    # Digits and repeats drown its statistics, so it gets each word that isn't ASCII, once.
    sample = b"".join(word + b"," for word in dict.fromkeys(_WORDS.findall(content)) if not word.isascii())
    found = chardet.detect(sample, include_encodings=_ENCODINGS, no_match_encoding=None, compat_names=False)
    return found["encoding"] if found["confidence"] >= _LEAST_CONFIDENCE else None


def known_encoding(name: str) -> str:
    """Python's name for it. Raises ValueError."""
    try:
        "".encode(name)  # which also refuses a codec that isn't for text
    except (LookupError, ValueError):
        raise ValueError(Setting.not_an_encoding(name)) from None
    return codecs.lookup(name).name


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
