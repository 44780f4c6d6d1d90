"""Errors that an operator can act on. Each is shown as its message, with no traceback."""

import difflib
from collections.abc import Iterable

from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.general_sentences import General


class QsyncError(Exception):
    """qsync could not run."""

    exit_status = 3

    def __init__(self, said: Message) -> None:
        super().__init__(said)
        self.said = said


class UsageError(QsyncError):
    """A bad argument, config or input file."""

    exit_status = 2


class Waits(QsyncError):
    """Nothing is wrong, and nothing was done: a second person must approve it first."""

    exit_status = 1


class Cancelled(QsyncError):
    """Someone cancelled the job."""


def suggest(name: str, known: Iterable[str]) -> Message:
    """A hint for a name that isn't one of `known`."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return General.did_you_mean(close[0])
    return General.choose_from(joined(names)) if names else General.none_configured()
