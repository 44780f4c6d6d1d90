"""`demo`, `init`, `check` and `import-qeasy`: getting started. None needs an engine of the operator's."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, JsonOption, app
from qsync_tui.engine.client import missing_config
from qsync_tui.errors import UsageError


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The screen needs a terminal (over SSH, add -t). For scripts, see qsync --help.")


@app.command()
def demo() -> None:
    """Open the panels on simulated vendors with planted faults."""
    require_terminal()
    from qsync_tui.demo.stage import running_demo

    with running_demo() as stage:
        from qsync_tui.tui.app import run_app  # loads while the engine does

        run_app(stage.client(), on_hangup=stage.close)


@app.command()
def init(
    vendor: Annotated[str | None, typer.Option(help="A vendor's name, or rest. Asked for if not given.")] = None,
    config: ConfigOption = None,
) -> None:
    """Write a short, commented config to start from."""
    from qsync_tui.connectors.starter import PLAIN, choices, starter_config
    from qsync_tui.files import replacing

    path = common.config_path(config)
    if path.exists():
        raise UsageError(f"{path} exists, and is left as it is. Name another with --config.")
    if vendor is None and sys.stdin.isatty():
        common.say("\n".join(f"  {name:<12} {title}" for name, title in choices().items()))
        while (vendor := typer.prompt("Which system is the source?", default=PLAIN, err=True)) not in choices():
            common.say(f"Choose from: {', '.join(choices())}")
    text = starter_config(vendor or PLAIN)
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8")
    common.say(f"Wrote {path}. Fill it in as its comments say, then run: qsync check --probe")


@app.command()
def check(
    strategies: Annotated[list[str] | None, typer.Argument(help="Which to probe. Default: all.")] = None,
    probe: Annotated[bool, typer.Option("--probe", help="Ask for one page of each, and describe it.")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Validate the config, and print the next scheduled runs."""
    from qsync_tui.display.checkup import checkup_report
    from qsync_tui.engine.checkup import check_up

    place = common.client_for(config).place
    if not place.config.is_file():
        raise missing_config(place.config)
    answer = check_up(place, os.environ, (strategies or []) if probe or strategies else None)
    if as_json:
        common.print_json(answer)
    else:
        common.show(checkup_report(answer))
    common.finish(not any(each["problems"] for each in answer["probes"]))


@app.command("import-qeasy")
def import_qeasy(
    files: Annotated[
        list[Path] | None, typer.Argument(help="The source object, the target, or both. Default: stdin.")
    ] = None,
    name: Annotated[str, typer.Option(help="What to call the strategy.")] = "imported",
    connection: Annotated[str, typer.Option(help="The source's connection in your config.")] = "source",
) -> None:
    """Turn Qeasy (轻易云) metadata into a strategy and a delivery."""
    from qsync_tui.config.qeasy import translate
    from qsync_tui.files import read_text

    if not files and sys.stdin.isatty():
        common.say("Paste the JSON, then press Ctrl-D.")
    translation = translate([read_text(path) for path in files or [Path("/dev/stdin")]], name, connection)
    print(translation.yaml, end="")
    for note in translation.notes:
        common.say(f"To do: {note}")
