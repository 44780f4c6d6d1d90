"""`serve`, `stop`, `pause`, `resume` and `backup`."""

import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, app
from qsync_tui.engine.client import Client, EngineGone, missing_config
from qsync_tui.errors import QsyncError, UsageError

NamesArgument = Annotated[
    list[str] | None, typer.Argument(help="Strategies, reconciliations or deliveries. Default: all.")
]


@app.command()
def serve(config: ConfigOption = None) -> None:
    """Run the engine in the foreground, with the scheduler on."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    client = common.client_for(config)
    if not client.place.config.is_file():
        raise missing_config(client.place.config)
    from qsync_tui.connectors.registry import read_config
    from qsync_tui.engine.process import run_engine

    read_config(client.place.config)  # a broken config must not displace an engine that works
    _take_over(client)
    run_engine(client.place, serving=True, on_ready=lambda: None)


def _take_over(client: Client) -> None:
    """Takes the lock, letting an engine that started by itself finish its jobs first."""
    told = False
    while client.place.lock() is None:
        with suppress(EngineGone):
            other = client.ask_running("retire")
            if other["serving"]:
                raise QsyncError(f"qsync serve is already running, as process {other['pid']}.")
            if other["jobs"] and not told:
                common.say(f"Waiting for the jobs of engine {other['pid']} to finish.")
                told = True
        time.sleep(0.01)


@app.command()
def stop(config: ConfigOption = None) -> None:
    """Stop the engine. Running jobs are cancelled; finished windows are kept."""
    common.say("Stopped." if common.client_for(config).stop() else "No engine is running.")


@app.command()
def pause(names: NamesArgument = None, config: ConfigOption = None) -> None:
    """Pause schedules. Commands by hand still run."""
    common.say(f"Paused {', '.join(common.client_for(config).call('pause', names=names or []))}.")


@app.command()
def resume(names: NamesArgument = None, config: ConfigOption = None) -> None:
    """Resume schedules, reset breakers, or switch a named delivery on."""
    common.say(f"Resumed {', '.join(common.client_for(config).call('resume', names=names or []))}.")


@app.command()
def backup(
    path: Annotated[Path | None, typer.Argument(help="A new file, or a folder. Default: a dated name here.")] = None,
    config: ConfigOption = None,
) -> None:
    """Copy the database, consistently, while the engine runs."""
    from qsync_tui.files import replacing

    path = path or Path()
    if path.is_dir():
        path /= time.strftime("qsync-%Y%m%d-%H%M%SZ.duckdb", time.gmtime())
    if path.exists():
        raise UsageError(f"{path} exists. A backup never overwrites a file.")
    with replacing(path) as scratch:
        copy = Path(common.run_job(common.client_for(config), "backup")["path"])
        try:
            shutil.move(copy, scratch)
        finally:
            copy.unlink(missing_ok=True)
    print(path)
