"""The engine's client. It starts an engine where none runs, and imports nothing heavy."""

import os
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import msgspec

from qsync_tui import __version__
from qsync_tui.api.engine_calls import Cancel, Stop
from qsync_tui.api.protocol import (
    Answer,
    Beat,
    Call,
    Chunk,
    Envelope,
    Failure,
    Job,
    Line,
    Reply,
    decode,
    encode,
    reply_type,
)
from qsync_tui.basics import limits
from qsync_tui.basics.errors import Cancelled, QsyncError, UsageError, Waits
from qsync_tui.basics.secrets import VARIABLE
from qsync_tui.engine.launch import start_engine
from qsync_tui.engine.place import Place
from qsync_tui.wording.messages import Message, spoken
from qsync_tui.wording.sentences.engine_sentences import Running

_PAUSE = 0.02
_SLOWEST_STOP = 60  # seconds for the database to be closed


class EngineGone(QsyncError):
    """No engine took the call, so nothing was done."""


class Client:
    def __init__(self, config: Path) -> None:
        self.place = Place(config.resolve())

    def call(
        self, request: Call[Reply], files: Sequence[BinaryIO] = (), on_progress: Callable[[Job], None] | None = None
    ) -> Reply:
        """Its files are written to `files`. Ctrl-C cancels its job; if this process only ends, the job goes on."""
        for _ in range(2):  # an engine may have been leaving just as the call arrived
            with suppress(EngineGone):
                return self._exchange(self._connect_or_start(), request, files, on_progress)
            self._wait_until_gone()
        try:
            return self._exchange(self._connect_or_start(), request, files, on_progress)
        except EngineGone as gone:
            raise EngineGone(self._why_it_died() or gone.said) from None

    @staticmethod
    def _why_it_died() -> Message | None:
        from qsync_tui.engine.post_mortem import library_fault

        return library_fault()

    def ask_running(self, request: Call[Reply]) -> Reply:
        """As `call`, but never starts an engine."""
        if (connection := self.place.connect()) is None:
            raise EngineGone(Running.gone(self.place.log))
        return self._exchange(connection, request)

    def stop(self) -> bool:
        """Returns whether an engine was running. The database is closed by the time this returns."""
        try:
            self.ask_running(Stop())
        except EngineGone:
            return self._wait_until_gone()
        self._wait_until_gone()
        return True

    def _wait_until_gone(self) -> bool:
        """Waits until the engine has ended, or another has taken its place.

        Returns whether there was one to wait for.
        """
        pid = self.place.pid()
        deadline = time.monotonic() + _SLOWEST_STOP
        waited = False
        while self.place.folder.exists() and self.place.pid() == pid and os.access(self.place.folder, os.W_OK):
            if (lock := self.place.lock()) is not None:
                os.close(lock)
                break
            if time.monotonic() > deadline:
                raise self._silence(_SLOWEST_STOP)
            waited = True
            time.sleep(_PAUSE)
        return waited

    def _silence(self, seconds: int = limits.SILENCE) -> QsyncError:
        return QsyncError(Running.silent(seconds, self.place.pid(), self.place.log))

    def _connect_or_start(self) -> socket.socket:
        deadline = time.monotonic() + limits.SILENCE
        while (connection := self.place.connect()) is None:
            if not self.place.config.is_file():
                raise UsageError(Running.no_config(self.place.config))
            if time.monotonic() > deadline:
                raise self._silence()
            if (lock := self.place.lock()) is None:
                time.sleep(_PAUSE)
                continue
            try:
                start_engine(self.place, lock)
            finally:
                os.close(lock)
        return connection

    def _exchange(
        self,
        connection: socket.socket,
        request: Call[Reply],
        files: Sequence[BinaryIO] = (),
        on_progress: Callable[[Job], None] | None = None,
    ) -> Reply:
        envelope = Envelope(
            type(request).__name__,
            msgspec.Raw(_encoded(request)),
            __version__,
            os.urandom(8).hex(),
            spoken(),
            self._variables(),
        )
        try:
            with connection, connection.makefile("rb") as lines:
                answer = self._converse(connection, lines, envelope, files, on_progress)
        except KeyboardInterrupt:
            with suppress(QsyncError):
                self.ask_running(Cancel(envelope.id))
            raise
        if isinstance(answer, Failure):
            raise _error_of(answer)
        reply: Reply = decode(answer.reply, reply_type(type(request)))
        return reply

    def _converse(
        self,
        connection: socket.socket,
        lines: BinaryIO,
        envelope: Envelope,
        files: Sequence[BinaryIO],
        on_progress: Callable[[Job], None] | None,
    ) -> Answer | Failure:
        heard = False
        try:
            connection.sendall(encode(envelope) + b"\n")
            while (text := lines.readline()).endswith(b"\n"):
                line = decode(text, Line)
                heard = True
                if isinstance(line, Chunk):
                    files[line.file].write(lines.read(line.size))
                elif not isinstance(line, Beat):
                    return line  # type: ignore[no-any-return]
                elif line.job and on_progress:
                    on_progress(line.job)
        except TimeoutError:
            raise self._silence() from None
        except (ConnectionError, msgspec.DecodeError):
            pass
        if heard:
            raise QsyncError(self._why_it_died() or Running.gone(self.place.log))
        raise EngineGone(Running.gone(self.place.log))

    def _variables(self) -> list[tuple[str, str]]:
        """The `${NAME}` values that the config asks for. Another account's engine gets none."""
        try:
            if self.place.folder.stat().st_uid != os.getuid():
                return []
            names = VARIABLE.findall(self.place.config.read_bytes().replace(b"\0", b"").decode("latin-1"))
        except OSError:
            return []
        return [
            (name, os.environb[name.encode()].decode(errors="replace")) for name in set(names) if name in os.environ
        ]


def _error_of(failure: Failure) -> QsyncError:
    if failure.leaving:
        return EngineGone(failure.said)
    if failure.cancelled:
        return Cancelled(failure.said)
    kinds = {kind.exit_status: kind for kind in (UsageError, Waits)}
    return kinds.get(failure.exit_status, QsyncError)(failure.said)


def _encoded(request: object) -> bytes:
    try:
        return encode(request)
    except UnicodeEncodeError:
        raise UsageError(Running.not_utf8()) from None
