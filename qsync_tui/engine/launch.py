"""Starting an engine's process. It loads its libraries, and touches nothing until it has been handed the lock."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qsync_tui.engine.place import Place, listen

_ahead: dict[Place, socket.socket] = {}  # the line to a process that is loading already


def start_engine(place: Place, lock: int) -> None:
    """Hands the lock and a listening socket to a detached process. If that has died, the socket will refuse."""
    with _ahead.pop(place, None) or _load(place) as line, listen(place) as listener, suppress(ConnectionError):
        socket.send_fds(line, [b"go"], [lock, listener.fileno()])


@contextmanager
def loading_ahead(config: Path) -> Iterator[None]:
    """Has a process ready for `start_engine`, unless an engine runs. One that isn't called for ends by itself."""
    with suppress(OSError, RuntimeError):  # the command will say what is wrong
        place = Place(config.resolve())
        if connection := place.connect():
            connection.close()
        elif place.config.is_file():
            _ahead[place] = _load(place)
    try:
        yield
    finally:
        while _ahead:
            _ahead.popitem()[1].close()


def _load(place: Place) -> socket.socket:
    ours, theirs = socket.socketpair()
    # -P: a file that happens to lie beside the config must not be imported.
    command = [sys.executable, "-P", "-m", "qsync_tui.engine", os.fspath(place.config)]
    quiet = subprocess.DEVNULL
    with theirs:
        subprocess.run(
            command, stdin=theirs.fileno(), stdout=quiet, stderr=quiet, start_new_session=True, cwd="/", check=False
        )
    return ours
