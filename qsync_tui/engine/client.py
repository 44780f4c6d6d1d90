"""The engine's client. It starts an engine where none runs, and imports nothing heavy."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qsync_tui import __version__
from qsync_tui.engine.place import Place
from qsync_tui.errors import QsyncError, UsageError
from qsync_tui.secrets import VARIABLE

_PATIENCE = 60  # seconds for another process's engine to come up or go down
_PAUSE = 0.03


class EngineGone(QsyncError):
    pass


class Client:
    def __init__(self, config: Path) -> None:
        self.place = Place(config.resolve())

    def call(self, name: str, /, **parameters: Any) -> Any:
        for _ in range(2):  # it may have been leaving just as the call arrived
            try:
                return self._exchange(self._connect_or_start(), name, parameters)
            except EngineGone:
                time.sleep(_PAUSE)
        return self._exchange(self._connect_or_start(), name, parameters)

    def ask_running(self, name: str, /, **parameters: Any) -> Any:
        """As `call`, but never starts an engine."""
        if (connection := self._connect()) is None:
            raise EngineGone(f"The engine stopped. Finished windows are kept; run it again. Its log: {self.place.log}")
        return self._exchange(connection, name, parameters)

    def finish(self, job: dict[str, Any], on_progress: Callable[[dict[str, Any]], None] = lambda _: None) -> Any:
        """Waits for a job that `call` started, and returns its result. The job goes on if this process doesn't."""
        while job["state"] == "running":
            on_progress(job)
            job = self.ask_running("job", id=job["id"])
        if job["state"] != "done":
            raise _as_error(job["error"])
        return job["result"]

    def stop(self) -> bool:
        """Returns whether an engine was running. The database is closed by the time this returns."""
        was_running, deadline = False, time.monotonic() + _PATIENCE
        while self.place.folder.exists():
            if connection := self._connect():
                with contextlib.suppress(EngineGone):
                    self._exchange(connection, "stop", {})
                was_running = True
            elif (lock := self.place.lock()) is not None:
                os.close(lock)
                break
            if time.monotonic() > deadline:
                raise QsyncError(f"The engine hasn't stopped after {_PATIENCE} s. See {self.place.log}")
            time.sleep(_PAUSE)
        return was_running

    def _connect(self) -> socket.socket | None:
        connection = socket.socket(socket.AF_UNIX)
        try:
            with self.place.address() as address:
                connection.connect(address)
        except (FileNotFoundError, NotADirectoryError, ConnectionError, PermissionError):
            connection.close()
            return None
        return connection

    def _connect_or_start(self) -> socket.socket:
        deadline = time.monotonic() + _PATIENCE
        while (connection := self._connect()) is None:
            if not self.place.config.is_file():
                raise missing_config(self.place.config)
            if (lock := self.place.lock()) is not None:
                self._start(lock)
            elif time.monotonic() > deadline:
                raise QsyncError(f"The engine doesn't answer. See {self.place.log}")
            else:
                time.sleep(_PAUSE)
        return connection

    def _start(self, lock: int) -> None:
        """Hands the lock to a detached engine, and waits for its word that it is ready or why it isn't."""
        hearing, telling = os.pipe()
        # -P: a file that happens to lie beside the config must not be imported.
        command = [sys.executable, "-P", "-m", "qsync_tui.engine", str(self.place.config), str(lock), str(telling)]
        quiet = subprocess.DEVNULL
        launcher = subprocess.Popen(
            command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=(lock, telling), start_new_session=True, cwd="/"
        )
        os.close(lock)
        os.close(telling)
        launcher.wait()
        with os.fdopen(hearing) as pipe:
            word = pipe.readline()
        if not word:
            raise QsyncError(f"The engine couldn't start. See {self.place.log}")
        if error := json.loads(word):
            raise _as_error(error)

    def _exchange(self, connection: socket.socket, name: str, parameters: dict[str, Any]) -> Any:
        body = json.dumps({"parameters": parameters, "variables": self._variables(), "version": __version__})
        http_connection = http.client.HTTPConnection("qsync")
        http_connection.sock = connection
        try:
            http_connection.request("POST", f"/{name}", body, {"Connection": "close"})
            response = http_connection.getresponse()
            answer = json.loads(response.read())
        except (OSError, http.client.HTTPException, ValueError):
            raise EngineGone(
                f"The engine stopped. Finished windows are kept; run it again. Its log: {self.place.log}"
            ) from None
        finally:
            http_connection.close()
        if response.status != http.HTTPStatus.OK:
            raise (EngineGone(answer["message"]) if response.status == 503 else _as_error(answer))
        return answer

    def _variables(self) -> dict[str, str]:
        """The `${NAME}` values that the config asks for. Another account's engine gets none."""
        try:
            if self.place.folder.stat().st_uid != os.getuid():
                return {}
            names = VARIABLE.findall(self.place.config.read_bytes().replace(b"\0", b"").decode("latin-1"))
        except OSError:
            return {}
        return {name: os.environ[name] for name in names if name in os.environ}


def missing_config(path: Path) -> UsageError:
    return UsageError(f"There is no {path}. Write one with `qsync init`, name one with --config, or try `qsync demo`.")


def _as_error(error: dict[str, Any]) -> QsyncError:
    return (UsageError if error["exit_status"] == UsageError.exit_status else QsyncError)(error["message"])
