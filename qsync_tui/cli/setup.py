"""`demo`, `init`, `check` and `import-qeasy`: getting started. None needs an engine of the operator's."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from qsync_tui.cli import common
from qsync_tui.cli.common import ConfigOption, JsonOption, argument, command, option
from qsync_tui.config.qeasy.objects import Side
from qsync_tui.display.sentences.engine import Running
from qsync_tui.display.sentences.general import General
from qsync_tui.display.sentences.help import Command, Option
from qsync_tui.display.sentences.qeasy import Qeasy
from qsync_tui.display.sentences.results import Result, Usage
from qsync_tui.errors import UsageError
from qsync_tui.messages import joined


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError(Usage.needs_terminal())


@command("demo", Command.demo)
def demo() -> None:
    require_terminal()
    from qsync_tui.demo.stage import running_demo

    with running_demo() as stage:
        from qsync_tui.tui.app import run_app  # loads while the engine does

        run_app(stage.client(), on_hangup=stage.close)


@command("init", Command.init)
def init(
    vendor: Annotated[str | None, option(Option.vendor, "--vendor")] = None,
    config: ConfigOption = None,
) -> None:
    from qsync_tui.connectors.starter import PLAIN, choices, starter_config
    from qsync_tui.files import replacing

    path = common.config_path(config)
    if path.exists():
        raise UsageError(Usage.exists(path))
    if vendor is None and sys.stdin.isatty():
        common.say("\n".join(f"  {name:<22} {title}" for name, title in choices().items()))
        while (vendor := typer.prompt(str(Result.which_vendor()), default=PLAIN, err=True)) not in choices():
            common.say(General.choose_from(joined(choices())))
    text = starter_config(vendor or PLAIN)
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8")
    common.say(Result.wrote_config(path))


@command("check", Command.check)
def check(
    strategies: Annotated[list[str] | None, argument(Option.probed)] = None,
    probe: Annotated[bool, option(Option.probe, "--probe")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    from qsync_tui.display.checkup import checkup_report
    from qsync_tui.engine.checkup import check_up

    place = common.client_for(config).place
    if not place.config.is_file():
        raise UsageError(Running.no_config(place.config))
    answer = check_up(place, os.environ, (strategies or []) if probe or strategies else None)
    if as_json:
        common.print_json(answer)
    else:
        common.show(checkup_report(answer))
    common.finish(not any(each.problems for each in answer.probes))


@command("import-qeasy", Command.import_qeasy)
def import_qeasy(
    files: Annotated[list[Path] | None, argument(Option.qeasy_files)] = None,
    name: Annotated[str, option(Option.qeasy_name, "--name")] = "imported",
    connection: Annotated[str, option(Option.qeasy_connection, "--connection")] = "source",
    sides: Annotated[list[Side] | None, option(Qeasy.side_option, "--side")] = None,
) -> None:
    from qsync_tui.config.qeasy.translation import translate
    from qsync_tui.files import read_text

    if not files and sys.stdin.isatty():
        common.say(Result.paste())
    texts = [read_text(path) for path in files or [Path("/dev/stdin")]]
    translation = translate(texts, name, connection, sides or ())
    print(translation.yaml, end="")
    for note in translation.notes:
        common.say(Result.to_do(note))
