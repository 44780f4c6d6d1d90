"""Setting up the process that an engine runs in."""

import asyncio
import gc
import logging
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from qsync_tui.basics.secrets import Masker
from qsync_tui.basics.terminal_text import visible
from qsync_tui.basics.text_files import keep_new_files_private
from qsync_tui.engine.opening import open_site
from qsync_tui.engine.place import Place

_log = logging.getLogger(__name__)
_THREADS = 64


class _MaskingFormatter(logging.Formatter):
    def __init__(self, mask: Masker) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._mask = mask

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(visible, self._mask(super().format(record)).split("\n")))


def run_engine(place: Place, lock: int, listener: socket.socket, *, serving: bool) -> None:
    """The process must end after this, without closing what is still open: those paths may be another engine's."""
    keep_new_files_private()
    with suppress(OSError):
        os.pwrite(lock, f"{os.getpid():<10}".encode(), 0)
    mask = Masker()
    handlers: list[logging.Handler] = [
        RotatingFileHandler(place.log, maxBytes=5 << 20, backupCount=3, encoding="utf-8")
    ]
    for handler in [*handlers, logging.StreamHandler()] if serving else handlers:
        handler.setFormatter(_MaskingFormatter(mask))
        logging.root.addHandler(handler)
    # PyMySQL raises these after a lost connection.
    sys.unraisablehook = lambda failed: _log.debug("%s", failed.exc_value)
    logging.raiseExceptions = False  # a full disk must not stop the engine at a log line
    logging.getLogger("qsync_tui").setLevel(logging.INFO)
    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # its warnings quote parts of addresses that hold tokens
    sys.setswitchinterval(0.0002)  # a thread that is decoding must not keep the socket waiting
    loop = asyncio.new_event_loop()
    # Writers wait their turn on threads. With the default few, a screen's question would wait behind them all.
    loop.set_default_executor(ThreadPoolExecutor(_THREADS))
    opening = loop.run_in_executor(None, open_site, place)
    # These load while DuckDB opens the file.
    from qsync_tui.engine.jobs import as_error
    from qsync_tui.engine.life import live

    gc.freeze()
    gc.enable()
    gc.set_threshold(50_000, 20, 20)  # pages make many short-lived objects, and few cycles
    try:
        loop.run_until_complete(live(place, lock, listener, opening, serving, mask))
    except Exception as error:
        raise as_error(error, "the engine") from None
