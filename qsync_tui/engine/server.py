"""The engine's end of its Unix socket: one request for each connection, answered in the lines of `api/protocol.py`."""

import asyncio
import grp
import os
import pwd
import socket
import struct
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from qsync_tui import __version__
from qsync_tui.api.engine_calls import Pause, Retire, Stop
from qsync_tui.api.protocol import Answer, Beat, Chunk, Envelope, Failure, decode, encode
from qsync_tui.basics.errors import Cancelled, QsyncError, UsageError
from qsync_tui.basics.secrets import Masker
from qsync_tui.engine import answers  # noqa: F401 (it registers the handlers)
from qsync_tui.engine.answers.engine_answers import engine_status
from qsync_tui.engine.calls import HANDLERS
from qsync_tui.engine.core import Engine
from qsync_tui.engine.jobs import BREAKDOWNS, as_error
from qsync_tui.engine.place import Place
from qsync_tui.wording.sentences.engine_sentences import Running, Store

_BEAT = 0.2  # seconds
_LONGEST_REQUEST = 64 << 20
_CHUNK = 1 << 20


class _Leaving(Exception):
    pass


class Server:
    def __init__(self, place: Place, mask: Masker, starting: "asyncio.Future[Engine]") -> None:
        """Clients hear beats while `starting` opens the database, which an upgrade can make slow."""
        self._place = place
        self._mask = mask
        self._starting = starting
        self.stopping = asyncio.Event()
        self.retiring = False  # leave as soon as no job runs
        self.clients: set[asyncio.Task[Any] | None] = set()
        self.calls = 0
        self.variables: dict[str, str] = {}  # the owner's latest, for notices that follow from their commands

    async def open(self, listener: socket.socket) -> asyncio.Server:
        return await asyncio.start_unix_server(self._handle, sock=listener, limit=_LONGEST_REQUEST)

    def grant_access(self, group: str | None) -> None:
        try:
            for path, mode in {self._place.folder: 0o750, self._place.socket: 0o660}.items():
                if group:
                    os.chown(path, -1, grp.getgrnam(group).gr_gid)
                path.chmod(mode if group else mode & 0o700)
        except (KeyError, PermissionError):
            raise UsageError(Running.not_in_group(group)) from None

    async def _handle(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.clients.add(asyncio.current_task())
        files: list[Path] = []
        try:
            envelope: Envelope = decode(await reader.readline(), Envelope)
            user = struct.unpack(
                "3i", writer.get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            )[1]
            answering = asyncio.create_task(self._answer(envelope, user, files))
            while not answering.done():
                _write(writer, Beat(self._job(envelope)))
                await asyncio.wait([answering], timeout=_BEAT)
            for number, path in enumerate(files if isinstance(answering.result(), Answer) else ()):
                await _send_file(writer, number, path)
            _write(writer, answering.result())
            await writer.drain()
        except (OSError, ValueError, msgspec.DecodeError, asyncio.CancelledError):
            pass  # the client has gone, or what connected was no client
        finally:
            writer.close()
            for path in files:
                path.unlink(missing_ok=True)
            self.clients.discard(asyncio.current_task())
            self.calls += 1

    def _job(self, envelope: Envelope) -> Any:
        started = self._starting.done() and not self._starting.exception()
        job = self._starting.result().jobs.by_id.get(envelope.id) if started else None
        return job and job.described()

    async def _answer(self, envelope: Envelope, user: int, files: list[Path]) -> Answer | Failure:
        try:
            return Answer(msgspec.Raw(encode(await self._reply(envelope, user, files))))
        except _Leaving:
            return Failure(Store.stopping(), QsyncError.exit_status, leaving=True)
        except BREAKDOWNS as error:
            known = as_error(error, envelope.call)
            return Failure(known.said.changed(self._mask), known.exit_status, cancelled=isinstance(known, Cancelled))

    async def _reply(self, envelope: Envelope, user: int, files: list[Path]) -> Any:
        if envelope.call == Stop.__name__:
            return self.stopping.set()
        try:
            engine = await asyncio.shield(self._starting)
        except UsageError:
            if envelope.call != Pause.__name__:
                raise
            return self._pause_later(decode(envelope.request, Pause), user)
        if envelope.call == Retire.__name__:
            self.retiring = not engine.serving
            return engine_status(engine)
        if envelope.version != __version__:
            raise QsyncError(Running.other_version(__version__, envelope.version))
        handler = HANDLERS[envelope.call]
        await self._prepare(engine, handler.with_last_good_config)
        variables = dict(envelope.variables) if user == os.getuid() else {}
        self.variables = variables or self.variables
        context = replace(
            engine.context(_user_name(user), variables), id=envelope.id, language=envelope.language, files=files
        )
        return await handler(engine, context, decode(envelope.request, handler.request))

    def _pause_later(self, request: Pause, user: int) -> list[str]:
        with self._place.pauses.open("a", encoding="utf-8") as file:
            file.write("\t".join([_user_name(user), *request.names]) + "\n")
        return request.names or ["*"]

    async def _prepare(self, engine: Engine, with_last_good_config: bool) -> None:
        if engine.database.broken or not engine.database.in_place:
            self.stopping.set()
        if self.stopping.is_set():
            raise _Leaving
        await asyncio.to_thread(engine.reload)
        if engine.config_error and not with_last_good_config:
            raise UsageError(engine.config_error)
        if engine.names_another_database and (engine.serving or engine.jobs.running):
            raise QsyncError(Running.other_database())
        if engine.names_another_database:
            self.stopping.set()
            raise _Leaving


def _write(writer: asyncio.StreamWriter, line: object) -> None:
    """A client that has gone, or stopped reading, holds up no job."""
    if not writer.is_closing() and (not isinstance(line, Beat) or writer.transport.get_write_buffer_size() < _CHUNK):
        writer.write(encode(line) + b"\n")


async def _send_file(writer: asyncio.StreamWriter, number: int, path: Path) -> None:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            _write(writer, Chunk(number, len(chunk)))
            writer.write(chunk)
            await writer.drain()


def _user_name(user: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(user).pw_name
    return f"user {user}"
