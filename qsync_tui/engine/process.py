"""An engine's life: it starts, keeps the heartbeat, and leaves when told to or when nobody needs it."""

import asyncio
import gc
import logging
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from qsync_tui.engine.core import Engine
from qsync_tui.engine.place import Place
from qsync_tui.engine.server import Server
from qsync_tui.errors import QsyncError
from qsync_tui.monitor.notify import send_notices
from qsync_tui.secrets import Masker
from qsync_tui.text import visible
from qsync_tui.times import MINUTE, SECOND

_log = logging.getLogger(__name__)
_IDLE = 45 * SECOND
_THREADS = 64
_BEAT = 0.25  # seconds
_NOTICE_RETRY = 15 * SECOND


class _MaskingFormatter(logging.Formatter):
    def __init__(self, mask: Masker) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._mask = mask

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(visible, self._mask(super().format(record)).split("\n")))


def run_engine(place: Place, *, serving: bool, on_ready: Callable[[], None]) -> None:
    """The caller holds the lock."""
    mask = Masker()
    handlers: list[logging.Handler] = [
        RotatingFileHandler(place.log, maxBytes=5 << 20, backupCount=3, encoding="utf-8")
    ]
    for handler in [*handlers, logging.StreamHandler()] if serving else handlers:
        handler.setFormatter(_MaskingFormatter(mask))
        logging.root.addHandler(handler)
    logging.getLogger("qsync_tui").setLevel(logging.INFO)
    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # its warnings quote parts of addresses that hold tokens
    sys.setswitchinterval(0.0002)  # a thread that is decoding must not keep the socket waiting
    gc.freeze()
    gc.enable()
    gc.set_threshold(50_000, 20, 20)  # pages make many short-lived objects, and few cycles
    try:
        asyncio.run(_live(place, serving, mask, on_ready))
    except QsyncError:
        raise
    except Exception as error:
        _log.exception("the engine broke down")
        raise QsyncError(f"The engine broke down ({type(error).__name__}). See {place.log}") from None


async def _live(place: Place, serving: bool, mask: Masker, on_ready: Callable[[], None]) -> None:
    # Writers wait their turn on threads. With the default few, a screen's question would wait behind them all.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    engine = Engine(place, serving=serving, mask=mask)
    server = Server(engine)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, server.stopping.set)
    try:
        await server.open()
        on_ready()
        _log.info("%s %s", "serving" if serving else "started for", place.config)
        await _Heartbeat(engine, server).run()
    finally:
        server.stopping.set()
        await engine.jobs.cancel_all()
        await server.close()
        await engine.close()
    if engine.database.broken and serving:
        raise QsyncError(f"DuckDB can no longer write to {engine.database.path}. Is the disk full?")


class _Heartbeat:
    def __init__(self, engine: Engine, server: Server) -> None:
        self._engine, self._server = engine, server
        self._reviewed = self._scheduled = (0, 0)
        self._notified = (0, 0)
        self._notifier = threading.Thread()
        self._notices_left = False

    async def run(self) -> None:
        while not self._server.stopping.is_set() and not self._unneeded():
            try:
                await self._beat()
            except QsyncError as error:
                _log.error("%s", error)
                await asyncio.sleep(1)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._server.stopping.wait(), _BEAT)

    def _unneeded(self) -> bool:
        engine, server = self._engine, self._server
        if engine.database.broken:
            return True
        if engine.serving or engine.jobs.running:
            return False
        now = engine.clock.now()
        if server.retiring:
            return now > engine.jobs.last_finished + SECOND  # time for its client to collect the result
        return not server.clients and now > max(server.last_call, engine.jobs.last_finished) + _IDLE

    async def _beat(self) -> None:
        engine, now = self._engine, self._engine.clock.now()
        if engine.serving and self._scheduled != (state := (now // SECOND, engine.jobs.changes)):
            self._scheduled = state
            await asyncio.to_thread(engine.reload)
            if not engine.moved:
                await engine.start_due()
        if self._reviewed != (state := (now // MINUTE, engine.jobs.changes)):
            self._reviewed = state
            await asyncio.to_thread(engine.review, engine.context())
        state = (now // _NOTICE_RETRY, 0 if self._notices_left else engine.database.writer.commits)
        if engine.config.settings.alerts.notify and self._notified != state and not self._notifier.is_alive():
            self._notified = state
            self._notifier = threading.Thread(target=self._notify, daemon=True)
            self._notifier.start()

    def _notify(self) -> None:
        try:
            variables = {} if self._engine.serving else self._server.variables
            self._notices_left = not send_notices(self._engine.context(None, variables))
        except Exception:
            _log.exception("notifying broke down")
