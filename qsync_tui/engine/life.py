"""An engine's life: it starts, keeps the heartbeat, and leaves when told to or when nobody needs it."""

import asyncio
import logging
import signal
import socket
import threading
from contextlib import suppress
from functools import partial

from qsync_tui.basics.errors import QsyncError
from qsync_tui.basics.secrets import Masker
from qsync_tui.engine.core import Engine
from qsync_tui.engine.jobs import as_error
from qsync_tui.engine.opening import Opened
from qsync_tui.engine.place import Place
from qsync_tui.engine.server import Server
from qsync_tui.grammars.times import MINUTE, SECOND
from qsync_tui.monitor.notices import send_notices
from qsync_tui.wording.sentences.engine_sentences import Store

_log = logging.getLogger(__name__)
_IDLE = 45 * SECOND
_BEAT = 0.25  # seconds
_NOTICE_RETRY = 15 * SECOND


async def live(
    place: Place, lock: int, listener: socket.socket, opening: asyncio.Future[Opened], serving: bool, mask: Masker
) -> None:
    async def start() -> Engine:
        engine = await asyncio.to_thread(partial(Engine, place, serving=serving, mask=mask, opened=await opening))
        server.grant_access(engine.config.settings.group)
        return engine

    starting = asyncio.create_task(start())
    server: Server = Server(place, mask, starting)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, server.stopping.set)
    listening = await server.open(listener)
    engine = None
    try:
        engine = await starting
        _log.info("%s %s", "serving" if serving else "started for", place.config)
        await _Heartbeat(engine, server, lock).run()
    finally:
        server.stopping.set()
        if engine:
            await engine.jobs.cancel_all()
        for _ in range(100):  # gives the waiting clients time to receive the error
            if not server.clients and (server.calls or engine or serving):
                break
            await asyncio.sleep(0.01)
        listening.close()
        if engine:
            await engine.close()


class _Heartbeat:
    def __init__(self, engine: Engine, server: Server, lock: int) -> None:
        self._engine = engine
        self._server = server
        self._lock = lock
        self._reviewed = self._scheduled = self._notified = (0, 0)
        self._used = ((0, 0), engine.clock.monotonic())
        self._notifier = threading.Thread()
        self._notices_left = False

    async def run(self) -> None:
        while not self._server.stopping.is_set() and not self._unneeded():
            pause = _BEAT
            try:
                await self._beat()
            except Exception as error:
                _log.error("%s", as_error(error, "the heartbeat"))
                pause = 1
            with suppress(TimeoutError):
                await asyncio.wait_for(self._server.stopping.wait(), pause)
        if fault := self._fault():
            _log.error("%s", fault)
            raise fault

    def _fault(self) -> QsyncError | None:
        database = self._engine.database
        if not (self._engine.place.holds(self._lock) and database.in_place):
            return QsyncError(Store.replaced(database.path))
        return QsyncError(Store.cant_write(database.path, "DuckDB")) if database.broken else None

    def _unneeded(self) -> bool:
        engine = self._engine
        server = self._server
        now = self._engine.clock.monotonic()
        if self._used[0] != (state := (server.calls, engine.jobs.changes)) or server.clients:
            self._used = state, now
        if self._fault() or engine.serving or engine.jobs.running:
            return bool(self._fault())
        return server.retiring or now > self._used[1] + _IDLE

    async def _beat(self) -> None:
        if self._engine.jobs.running:
            await asyncio.to_thread(self._engine.database.write_back)
        now = self._engine.clock.now()
        await self._start_what_is_due(now)
        await self._review(now)
        self._send_notices(now)

    async def _start_what_is_due(self, now: int) -> None:
        """Once a second, and whenever a job has begun or ended."""
        engine = self._engine
        state = (now // SECOND, engine.jobs.changes)
        if engine.serving and self._scheduled != state:
            self._scheduled = state
            await asyncio.to_thread(engine.reload)
            if not engine.names_another_database:
                await engine.start_due()

    async def _review(self, now: int) -> None:
        """An engine that only a command started waits until it is idle, so that it doesn't slow that command."""
        engine = self._engine
        is_idle = not (engine.jobs.running or self._server.clients)
        state = (now // MINUTE, engine.jobs.changes)
        if (engine.serving or is_idle) and self._reviewed != state:
            self._reviewed = state
            await asyncio.to_thread(engine.review, engine.context())

    def _send_notices(self, now: int) -> None:
        engine = self._engine
        state = (now // _NOTICE_RETRY, 0 if self._notices_left else engine.database.writer.commits)
        if engine.config.settings.alerts.notify and self._notified != state and not self._notifier.is_alive():
            self._notified = state
            self._notifier = threading.Thread(target=self._notify, daemon=True)
            self._notifier.start()

    def _notify(self) -> None:
        try:
            variables = {} if self._engine.serving else self._server.variables
            self._notices_left = not send_notices(self._engine.context(None, variables))
        except Exception as error:
            _log.error("%s", as_error(error, "notifying"))
