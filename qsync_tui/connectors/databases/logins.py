"""Logging in to a database. Ten wrong passwords may lock an account, and a pull logs in for each window."""

import threading
from collections.abc import Callable
from typing import Any

from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.wording.messages import Message


class Account:
    """One for each address, user and password, for as long as the engine lives."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failure: Message | None = None
        self._was_refused = False
        self._job: object = None

    def begin(self, job: object, *, scheduled: bool) -> None:
        """A failed login stands for the rest of its job. A wrong password stands until a person tries again."""
        if job is not self._job and not (scheduled and self._was_refused):
            self._job = job
            self._failure = None
            self._was_refused = False

    def log_in(self, connect: Callable[[], Any]) -> Any:
        """One at a time, so that strategies that start together fail only once. `connect` raises `CallFailed`."""
        with self._lock:
            if self._failure:
                raise CallFailed(Fault.LOCKED_OUT, self._failure)
            try:
                return connect()
            except CallFailed as failure:
                self._failure = failure.said
                self._was_refused = failure.fault is Fault.LOCKED_OUT
                raise
