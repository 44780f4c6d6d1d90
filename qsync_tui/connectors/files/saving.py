"""When an export was saved, and whether it has changed since."""

from pathlib import Path

import xxhash

from qsync_tui.basics.errors import UsageError
from qsync_tui.config.patterns import files_of
from qsync_tui.connectors.source import Saved
from qsync_tui.wording.sentences.file_sentences import File
from qsync_tui.wording.sentences.general_sentences import General


def saved_as(path: Path, before: Saved | None = None) -> Saved:
    """Of a file, or of all that fit a pattern. They are read only if their times or sizes differ from `before`."""
    files = files_of(path)
    if not files or path.is_fifo():  # opening a pipe would wait for ever
        raise UsageError(File.no_such_file(path))
    try:
        stats = [each.stat() for each in files]
        at, size = max(each.st_mtime_ns for each in stats) // 1_000_000, sum(each.st_size for each in stats)
        # Copying a file can keep its time of saving, but not its time of change.
        changed = max(each.st_ctime_ns for each in stats)
        if before and (before.at, before.size, before.changed) == (at, size, changed):
            return before
        return Saved(at, size, changed, digest_of(files))
    except OSError as error:
        raise UsageError(General.cant_read(path, error.strerror)) from None


def digest_of(files: list[Path]) -> int:
    digest = xxhash.xxh3_64()
    for path in files:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.intdigest()
