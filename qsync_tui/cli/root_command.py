"""The `qsync` command itself, which opens the screen and has all the others under it."""

import io
import os
import sys
from typing import Annotated

import typer

from qsync_tui import __version__
from qsync_tui.api.engine_calls import Watch
from qsync_tui.basics.errors import QsyncError, UsageError
from qsync_tui.cli import (  # noqa: F401 (they register their commands)
    close_commands,
    delivery_commands,
    engine_commands,
    pull_commands,
    reconciliation_commands,
    sample_command,
    setup_commands,
    triage_commands,
)
from qsync_tui.cli.command_parts import ConfigOption, app, client_for, given_before_command, option, say
from qsync_tui.engine.config_writer import LocalWriter
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.result_sentences import Usage


@app.callback(invoke_without_command=True, help=str(Command.qsync()))
def screen(
    context: typer.Context,
    config: ConfigOption = None,
    read_only: Annotated[bool, option(Option.read_only, "--read-only")] = False,
    version: Annotated[bool, option(Option.version, "--version")] = False,
) -> None:
    if version:
        print(f"qsync {__version__}")
        raise typer.Exit
    given_before_command[:] = [config] if config else []
    if context.invoked_subcommand:
        if read_only:
            raise UsageError(Usage.read_only())
        return
    client = client_for(config)
    setup_commands.require_terminal()
    is_new = not (client.place.config.exists() or read_only or config or os.environ.get("QSYNC_CONFIG"))
    if not is_new:  # else the screen leads to a config
        client.call(Watch())  # a missing or broken one is reported here, in plain text
    from qsync_tui.tui.app import run_app

    run_app(client, read_only=read_only, writer=LocalWriter(client.place))


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="qsync")
    except QsyncError as error:
        say(error.said)
        sys.exit(error.exit_status)
    except Exception as error:
        if os.environ.get("QSYNC_DEBUG"):
            raise
        say(Usage.internal(f"{type(error).__name__}: {error}"))
        sys.exit(QsyncError.exit_status)
