"""Where an export goes. The client writes it, with the operator's own rights."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from qsync_tui.api.reconciliation_calls import Export
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.text_files import replacing
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.result_sentences import Result

REPORTS = (".xlsx", ".html", ".csv")
VOID_LISTS = (".xlsx", ".csv")
TABLES = (".parquet", ".csv")


class _NothingCame(Exception):
    pass


def export_to(path: Path, allowed: tuple[str, ...]) -> Export:
    """Refuses before the work is done, not after."""
    if path.suffix.lower() not in allowed:
        raise UsageError(Result.unknown_suffix(path, joined(allowed)))
    if path.is_dir() or not os.access(path.absolute().parent, os.W_OK):
        raise UsageError(Result.no_folder(path))
    return Export(path.suffix.lower(), allowed is VOID_LISTS, str(path.absolute()))


@contextmanager
def receiving(path: Path | str | None, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Where nothing comes, as from a sign-off that is refused, an earlier file stays."""
    with suppress(_NothingCame), replacing(Path(path or ""), mode) as scratch, scratch.open("wb") as file:
        yield file
        if not file.seek(0, os.SEEK_END):
            raise _NothingCame
