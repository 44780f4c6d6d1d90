"""The engine's HTTP interface on its Unix socket."""

import asyncio
import grp
import inspect
import os
import pwd
import socket
import struct
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import web

from qsync_tui import __version__
from qsync_tui.engine import actions, panels, questions  # noqa: F401 (they register their calls)
from qsync_tui.engine.calls import CALLS
from qsync_tui.engine.core import Engine
from qsync_tui.engine.jobs import describe_error
from qsync_tui.errors import QsyncError, UsageError

_JOB_POLL = 0.2  # seconds between progress reports
_WATCH_STEP, _WATCH_STEPS = 0.1, 100


class Server:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.stopping = asyncio.Event()
        self.retiring = False  # leave as soon as no job runs
        self.clients = 0
        self.last_call = engine.clock.now()
        self.variables: dict[str, str] = {}  # the owner's latest, for notices that follow from their commands
        application = web.Application(client_max_size=64 << 20)
        application.router.add_post("/{name}", self._handle)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=1, handler_cancellation=True)

    async def open(self) -> None:
        place = self.engine.place
        place.socket.unlink(missing_ok=True)  # a dead engine's; only the lock's holder gets here
        listener = socket.socket(socket.AF_UNIX)
        with place.address() as address:
            listener.bind(address)
        self._grant_access()
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def close(self) -> None:
        self.engine.place.socket.unlink(missing_ok=True)
        await self._runner.cleanup()

    def _grant_access(self) -> None:
        place, group = self.engine.place, self.engine.config.settings.group
        modes = {place.folder: 0o750, place.socket: 0o660, self.engine.backups: 0o2770}
        try:
            for path, mode in modes.items():
                if group:
                    os.chown(path, -1, grp.getgrnam(group).gr_gid)
                path.chmod(mode if group else mode & 0o700)
        except (KeyError, PermissionError):
            raise UsageError(f"group: this account must be a member of a Unix group called {group}.") from None

    async def _handle(self, request: web.Request) -> web.Response:
        name, status = request.match_info["name"], 200
        self.clients += 1
        try:
            message = msgspec.json.decode(await request.read())
            answer = await self._answer(name, message, _peer(request))
        except _Leaving:
            answer, status = {"message": "The engine is stopping. Run the command again."}, 503
        except Exception as error:
            answer, status = describe_error(error, name, self.engine.mask), 400
        finally:
            self.clients -= 1
            self.last_call = self.engine.clock.now()
        return web.Response(body=msgspec.json.encode(answer), status=status, content_type="application/json")

    async def _answer(self, name: str, message: dict[str, Any], user: int) -> Any:
        engine, parameters = self.engine, message["parameters"]
        if name == "stop":
            return self.stopping.set()
        if name == "retire":
            self.retiring = not engine.serving
            return {"serving": engine.serving, "pid": os.getpid(), "jobs": len(engine.jobs.running)}
        if message["version"] != __version__:
            raise QsyncError(
                f"The running engine is qsync {__version__}, and this is {message['version']}. Run `qsync stop` first."
            )
        if name == "job":
            job = engine.jobs.get(parameters["id"])
            await asyncio.wait([job.task], timeout=_JOB_POLL)
            return job.describe(with_result=True)
        if name == "watch":
            return await self._watch(parameters["revision"])
        call = CALLS[name]
        await self._prepare(call.tolerates_broken_config)
        variables = message["variables"] if user == os.getuid() else {}
        self.variables = variables or self.variables
        context = engine.context(_user_name(user), variables)
        if inspect.iscoroutinefunction(call.function):
            return await call.function(engine, context, **parameters)
        return await asyncio.to_thread(call.function, engine, context, **parameters)

    async def _prepare(self, tolerates_broken_config: bool) -> None:
        engine = self.engine
        await asyncio.to_thread(engine.reload)
        if engine.config_error and not tolerates_broken_config:
            raise UsageError(engine.config_error)
        if engine.moved and (engine.serving or engine.jobs.running):
            raise QsyncError("`database` has changed. Restart the engine to use it: `qsync stop`.")
        if engine.moved or engine.database.broken:
            self.stopping.set()
        if self.stopping.is_set():
            raise _Leaving

    async def _watch(self, revision: object) -> dict[str, Any]:
        """Answers when something has changed, and a few times a second while a job runs."""
        engine = self.engine
        for step in range(_WATCH_STEPS):
            if step % 10 == 0:
                await asyncio.to_thread(engine.reload)
            current = [os.getpid(), engine.database.writer.commits, engine.jobs.changes]
            current += [id(engine.config) if not engine.config_error else 0, hash(engine.config_error)]
            jobs = [job.describe() for job in engine.jobs.running if not job.background]
            if str(current) != revision or (jobs and step >= 3) or self.stopping.is_set():
                break
            await asyncio.sleep(_WATCH_STEP)
        return {"revision": str(current), "jobs": jobs}


class _Leaving(Exception):
    pass


def _peer(request: web.Request) -> int:
    connection = request.transport and request.transport.get_extra_info("socket")
    assert connection
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return int(struct.unpack("3i", credentials)[1])


def _user_name(user: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(user).pw_name
    return f"user {user}"
