"""The `qsync` command."""

import io
import os
import sys
from typing import Annotated

import typer

from qsync_tui import __version__
from qsync_tui.cli import operating, pulling, reconciling, setup  # noqa: F401 (they register their commands)
from qsync_tui.cli.common import ConfigOption, app, client_for, given_before_command, say
from qsync_tui.errors import QsyncError, UsageError


@app.callback(invoke_without_command=True)
def screen(
    context: typer.Context,
    config: ConfigOption = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Open the screen without its actions.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Pull paginated APIs into DuckDB, prove that nothing was lost, and explain every discrepancy.

    With no command, opens the live panels. To look around first: qsync demo

    Exit status: 0 all is well; 1 a gap, a held row, or a verdict other than pass; 2 bad usage, config or input;
    3 could not run.
    """
    if version:
        print(f"qsync {__version__}")
        raise typer.Exit
    given_before_command[:] = [config] if config else []
    if context.invoked_subcommand:
        if read_only:
            raise UsageError("--read-only is for the screen, not for a command.")
        return
    client = client_for(config)
    setup.require_terminal()
    client.call("watch", revision=None)  # a missing or broken config is reported here, in plain text
    from qsync_tui.tui.app import run_app

    run_app(client, read_only=read_only)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="qsync")
    except QsyncError as error:
        say(str(error))
        sys.exit(error.exit_status)
    except Exception as error:
        if os.environ.get("QSYNC_DEBUG"):
            raise
        say(f"Internal error: {type(error).__name__}: {error}\nSet QSYNC_DEBUG=1 to see where.")
        sys.exit(QsyncError.exit_status)
