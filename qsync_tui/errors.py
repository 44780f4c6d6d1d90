"""Errors that an operator can act on. Each is shown as its message, with no traceback."""

import difflib
from collections.abc import Iterable


class QsyncError(Exception):
    """qsync could not run."""

    exit_status = 3


class UsageError(QsyncError):
    """A bad argument, config or input file."""

    exit_status = 2


def suggest(name: str, known: Iterable[str]) -> str:
    """A hint for a name that isn't one of `known`."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Choose from: {', '.join(names)}." if names else "None is configured."
