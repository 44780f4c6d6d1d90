"""How far a job has got."""

from qsync_tui.api.protocol import Progress
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.result_sentences import Result


def progress_words(part: Progress) -> Message:
    if not part.total:
        return Result.starting()
    return (
        Result.rows_done(part.done, part.total)
        if part.counts_rows
        else Result.windows_done(part.done, part.total, part.rows)
    )


def fraction_done(*parts: Progress) -> float:
    total = sum(part.total for part in parts)
    return min(sum(part.done + part.partial for part in parts) / total, 1) if total else 0
