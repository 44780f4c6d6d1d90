"""`serve`, `stop`, `pause`, `resume` and `backup`."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from qsync_tui.api.engine_calls import Backup, Pause, Resume, Retire
from qsync_tui.basics.errors import QsyncError, UsageError
from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import ConfigOption, argument, command
from qsync_tui.engine.client import Client, EngineGone
from qsync_tui.engine.place import listen
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.result_sentences import Result, Usage

NamesArgument = Annotated[list[str] | None, argument(Option.scheduled)]


@command("serve", Command.serve)
def serve(config: ConfigOption = None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    client = command_parts.client_for(config)
    if not client.place.config.is_file():
        raise UsageError(Running.no_config(client.place.config))
    from qsync_tui.connectors.registry import read_config
    from qsync_tui.engine.process import run_engine

    read_config(client.place.config)  # a broken config must not displace an engine that works
    lock = _take_over(client)
    status = 0
    try:
        run_engine(client.place, lock, listen(client.place), serving=True)
    except QsyncError as error:
        command_parts.say(error.said)
        status = error.exit_status
    os._exit(status)


def _take_over(client: Client) -> int:
    """Takes the lock, letting an engine that started by itself finish its jobs first."""
    told = False
    while (lock := client.place.lock()) is None:
        with suppress(EngineGone):
            other = client.ask_running(Retire())
            if other.scheduler:
                raise QsyncError(Running.already_serving(str(other.pid)))
            if other.jobs and not told:
                command_parts.say(Running.waiting_for_jobs(str(other.pid)))
                told = True
        time.sleep(0.01)
    return lock


@command("stop", Command.stop)
def stop(config: ConfigOption = None) -> None:
    command_parts.say(Result.stopped() if command_parts.client_for(config).stop() else Result.not_running())


@command("pause", Command.pause)
def pause(names: NamesArgument = None, config: ConfigOption = None) -> None:
    command_parts.say(Result.paused(joined(command_parts.client_for(config).call(Pause(names or [])))))


@command("resume", Command.resume)
def resume(names: NamesArgument = None, config: ConfigOption = None) -> None:
    command_parts.say(Result.resumed(joined(command_parts.client_for(config).call(Resume(names or [])))))


@command("backup", Command.backup)
def backup(place: Annotated[str, argument(Option.backup)] = ".", config: ConfigOption = None) -> None:
    from qsync_tui.display.export_target import receiving

    path = Path(place)
    if path.is_dir() or place.endswith("/"):
        path /= time.strftime("qsync-%Y%m%d-%H%M%SZ.duckdb", time.gmtime())
    if path.exists():
        raise UsageError(Usage.exists(path))
    with receiving(path, 0o600) as file:
        command_parts.run_job(command_parts.client_for(config), Backup(), [file])
    print(path)
