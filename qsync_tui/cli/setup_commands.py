"""`demo`, `init`, `check`, `suggest` and `import-qeasy`: getting started."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from qsync_tui.api.setup_calls import Origin, Suggest
from qsync_tui.basics.errors import UsageError
from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import ConfigOption, JsonOption, argument, command, option
from qsync_tui.config.qeasy.objects import Side
from qsync_tui.engine.config_writer import LocalWriter
from qsync_tui.engine.place import Place
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.qeasy_sentences import Qeasy
from qsync_tui.wording.sentences.result_sentences import Result, Usage
from qsync_tui.wording.sentences.setup_sentences import Draft, Found
from qsync_tui.wording.sentences.suggestion_sentences import Evidence

_ANY_STRATEGY = ("--name", "--timezone")
_GOES_WITH = {
    "--curl": (*_ANY_STRATEGY, "--from"),
    "--openapi": (*_ANY_STRATEGY, "--from", "--operation", "--param", "--url"),
    "--table": (*_ANY_STRATEGY, "--url"),
    "--file": _ANY_STRATEGY,
    "--vendor": (),
}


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
    curl: Annotated[str | None, option(Option.curl, "--curl")] = None,
    openapi: Annotated[str | None, option(Option.openapi, "--openapi")] = None,
    operation: Annotated[str | None, option(Option.operation, "--operation")] = None,
    parameters: Annotated[list[str] | None, option(Option.parameter, "--param")] = None,
    url: Annotated[str | None, option(Option.url, "--url")] = None,
    table: Annotated[str | None, option(Option.table, "--table")] = None,
    file: Annotated[str | None, option(Option.file, "--file")] = None,
    name: Annotated[str | None, option(Option.strategy_name, "--name")] = None,
    start: Annotated[str | None, option(Option.history, "--from")] = None,
    timezone: Annotated[str | None, option(Option.timezone, "--timezone")] = None,
    vendor: Annotated[str | None, option(Option.vendor, "--vendor")] = None,
    config: ConfigOption = None,
) -> None:
    given = {"--curl": curl, "--openapi": openapi, "--table": table, "--file": file, "--vendor": vendor}
    given |= {"--operation": operation, "--url": url, "--name": name, "--from": start, "--timezone": timezone}
    way = _one_way([each for each in given if given[each]] + (["--param"] if parameters else []))
    if way == "--vendor":
        _write_starter(command_parts.config_path(config), vendor)
        return
    if curl == "-":
        curl = sys.stdin.read()
    values = [command_parts.name_and_value(each, "--param") for each in parameters or ()]
    _add(
        command_parts.config_path(config),
        Origin(name, curl, openapi, operation, values, url, table, file, start, timezone),
    )


def _one_way(given: list[str]) -> str:
    way = next((each for each in given if each in _GOES_WITH), "--vendor")
    if stray := [each for each in given if each not in (way, *_GOES_WITH[way])]:
        raise UsageError(_out_of_place(stray[0], way))
    if way == "--table" and "--url" not in given:
        raise UsageError(Draft.goes_with("--table", "--url"))
    return way


def _out_of_place(name: str, way: str) -> Message:
    ways = [each for each, options in _GOES_WITH.items() if name in options]
    return Draft.goes_with(name, joined(ways)) if ways else Draft.one_way(way, name)


def _add(path: Path, origin: Origin) -> None:
    from qsync_tui.display.pieces import indented

    added = LocalWriter(Place(path)).add(origin)
    command_parts.say(Draft.added(added.name, path))
    command_parts.show(indented(added.yaml))
    for said in added.notes:
        command_parts.say(said)
    command_parts.say(Found.next_pull(added.name) if origin.file else Draft.next_probe(added.name))


def _write_starter(path: Path, vendor: str | None) -> None:
    from qsync_tui.basics.text_files import replacing
    from qsync_tui.connectors.starter import PLAIN, choices, starter_config

    if path.exists():
        raise UsageError(Usage.exists(path))
    if vendor is None and sys.stdin.isatty():
        command_parts.say("\n".join(f"  {name:<22} {title}" for name, title in choices().items()))
        while (vendor := typer.prompt(str(Result.which_vendor()), default=PLAIN, err=True)) not in choices():
            command_parts.say(General.choose_from(joined(choices())))
    text = starter_config(vendor or PLAIN)
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8")
    command_parts.say(Result.wrote_config(path))


@command("check", Command.check)
def check(
    strategies: Annotated[list[str] | None, argument(Option.probed)] = None,
    probe: Annotated[bool, option(Option.probe, "--probe")] = False,
    write: Annotated[bool, option(Option.write, "--write")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    from qsync_tui.config.editor import as_yaml
    from qsync_tui.display.checkup_view import checkup_report
    from qsync_tui.engine.checkup import check_up

    place = command_parts.client_for(config).place
    if not place.config.is_file():
        raise UsageError(Running.no_config(place.config))
    if write and not (probe or strategies):
        raise UsageError(Draft.goes_with("--write", "--probe"))
    answer = check_up(place, os.environ, (strategies or []) if probe or strategies else None, write=write)
    if as_json:
        command_parts.print_json(answer)
    else:
        command_parts.show(checkup_report(answer, as_yaml))
    command_parts.finish(not any(each.problems for each in answer.probes))


@command("suggest", Command.suggest)
def suggest(
    names: Annotated[list[str], argument(Option.suggested)],
    name: Annotated[str | None, option(Option.reconciliation_name, "--name")] = None,
    without: Annotated[list[str] | None, option(Option.without, "--without")] = None,
    write: Annotated[bool, option(Option.write, "--write")] = False,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    if len(names) == 1 and not name:
        request = Suggest(names[0], None, without or [], write)
    elif len(names) == 2:
        request = Suggest(name or "main", (names[0], names[1]), without or [], write)
    else:
        raise UsageError(Evidence.usage())
    proposal = command_parts.run_job(command_parts.client_for(config), request)
    if as_json:
        command_parts.print_json(proposal)
    else:
        from qsync_tui.display.proposal_view import proposal_report

        command_parts.show(proposal_report(proposal))


@command("import-qeasy", Command.import_qeasy)
def import_qeasy(
    files: Annotated[list[Path] | None, argument(Option.qeasy_files)] = None,
    name: Annotated[str, option(Option.strategy_name, "--name")] = "imported",
    connection: Annotated[str, option(Option.qeasy_connection, "--connection")] = "source",
    sides: Annotated[list[Side] | None, option(Qeasy.side_option, "--side")] = None,
) -> None:
    from qsync_tui.basics.text_files import read_text
    from qsync_tui.config.qeasy.translation import translate

    if not files and sys.stdin.isatty():
        command_parts.say(Result.paste())
    texts = [read_text(path) for path in files or [Path("/dev/stdin")]]
    translation = translate(texts, name, connection, sides or ())
    print(translation.yaml, end="")
    for note in translation.notes:
        command_parts.say(Result.to_do(note))
