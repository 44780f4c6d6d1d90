"""Reading text as people save it, and replacing a file without ever leaving half of one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4.dammit import UnicodeDammit

from qsync_tui.errors import UsageError


def read_text(path: Path) -> str:
    try:
        return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "gb18030"]).unicode_markup or ""
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from None


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yields a scratch file that takes the place of `path` once it is whole."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        scratch.touch(mode)
        if path.exists():
            shutil.copymode(path, scratch)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}.") from None
    finally:
        if scratch.exists():
            scratch.unlink()
