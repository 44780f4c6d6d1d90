"""Where a config's engine keeps its lock, socket and log."""

import fcntl
import io
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from qsync_tui.basics import limits
from qsync_tui.basics.errors import QsyncError
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.general_sentences import General

_LONGEST_ADDRESS = 100  # bytes
Connection = socket.socket


class Place(NamedTuple):
    config: Path

    @property
    def folder(self) -> Path:
        return self.config.parent / ".qsync" / self.config.name

    @property
    def socket(self) -> Path:
        return self.folder / "socket"

    @property
    def log(self) -> Path:
        return self.folder / "engine.log"

    @property
    def pauses(self) -> Path:
        """Those asked for while the config was too broken for an engine to start."""
        return self.folder / "pauses"

    def file_variables(self) -> dict[str, str]:
        """The `.env` beside the config."""
        if not (path := self.config.parent / ".env").is_file():
            return {}
        from dotenv import dotenv_values  # clients never need these two

        from qsync_tui.basics.text_files import read_text

        values = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False)
        return {name: value for name, value in values.items() if value is not None}

    def lock(self) -> int | None:
        """The descriptor whose holder is the engine; None while another process holds it."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(self.folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        except PermissionError:
            raise QsyncError(Running.no_access(self.folder)) from None
        except OSError as error:
            raise QsyncError(General.cant_write(self.folder, error.strerror)) from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor

    def holds(self, lock: int) -> bool:
        """False once the folder has been moved or deleted. Whatever is at its path then is another engine's."""
        with suppress(OSError):
            return os.path.samestat((self.folder / "lock").stat(), os.fstat(lock))
        return False

    def pid(self) -> str:
        with suppress(OSError):
            return (self.folder / "lock").read_text().strip()
        return "PID"

    def connect(self) -> "Connection | None":
        """None where no engine listens."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(limits.SILENCE)
        try:
            with self.address() as address:
                connection.connect(address)
        except OSError:
            connection.close()
            return None
        return connection

    @contextmanager
    def address(self) -> Iterator[str]:
        """The socket's address. A deep or Chinese path would overflow one, so it goes by way of the open folder."""
        if len(os.fsencode(self.socket)) <= _LONGEST_ADDRESS:
            yield str(self.socket)
            return
        folder = os.open(self.folder, os.O_RDONLY)
        try:
            yield f"/proc/self/fd/{folder}/{self.socket.name}"
        finally:
            os.close(folder)


def listen(place: Place) -> socket.socket:
    """For the lock's holder. Clients can connect at once, and are answered when the engine has loaded."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        place.socket.unlink(missing_ok=True)
        with place.address() as address:
            listener.bind(address)
    except OSError as error:
        raise QsyncError(General.cant_write(place.socket, error.strerror)) from None
    listener.listen(128)
    return listener
