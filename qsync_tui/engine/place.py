"""Where a config's engine keeps its lock, socket and log."""

import fcntl
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from qsync_tui.errors import QsyncError

_LONGEST_ADDRESS = 100  # bytes


@dataclass(frozen=True)
class Place:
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

    def file_variables(self) -> dict[str, str]:
        """The `.env` beside the config."""
        if not (path := self.config.parent / ".env").is_file():
            return {}
        from dotenv import dotenv_values  # clients never need these two

        from qsync_tui.files import read_text

        values = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False)
        return {name: value for name, value in values.items() if value is not None}

    def lock(self, *, wait: bool = False) -> int | None:
        """The descriptor whose holder is the engine; None while another process holds it."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            descriptor = os.open(self.folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        except PermissionError:
            raise QsyncError(
                f"No access to {self.folder}. Its owner can set `group` in the config and run `qsync serve`."
            ) from None
        except OSError as error:
            raise QsyncError(f"Can't create {self.folder}: {error.strerror}.") from None
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor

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
