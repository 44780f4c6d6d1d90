"""Writing an export where the operator asked, with the operator's own rights."""

import os
from pathlib import Path

from qsync_tui.errors import UsageError

REPORTS, VOID_LISTS = (".xlsx", ".html", ".csv"), (".xlsx", ".csv")


def checked_suffix(path: Path | None, allowed: tuple[str, ...]) -> str | None:
    """Refuses before the work is done, not after."""
    if path is None:
        return None
    if path.suffix.lower() not in allowed:
        raise UsageError(f"Can't tell what to write to {path}. End its name in {' or '.join(allowed)}.")
    if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
        raise UsageError(f"Can't write {path}: its folder is missing or read-only.")
    return path.suffix.lower()


def save(path: Path, content: bytes) -> None:
    from qsync_tui.files import replacing  # its decoder is slow to load

    with replacing(path) as scratch:
        scratch.write_bytes(content)
