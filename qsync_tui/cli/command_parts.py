"""What the commands share: the app, their common options, and how they print and wait."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, TypeVar

import msgspec
import typer
from typer.core import TyperCommand, TyperOption

from qsync_tui.api.protocol import Call, Range, Reply, public_json
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.terminal_text import visible
from qsync_tui.cli.first_glance import choose_language, default_config
from qsync_tui.engine.client import Client
from qsync_tui.wording.messages import Sentence
from qsync_tui.wording.sentences.engine_sentences import Running
from qsync_tui.wording.sentences.help_sentences import Option
from qsync_tui.wording.sentences.result_sentences import Usage

if TYPE_CHECKING:
    from rich.console import RenderableType

choose_language()  # the help is worded as the commands are declared
app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
given_before_command: list[Path] = []

_Function = TypeVar("_Function", bound=Callable[..., Any])
# An empty value clears these, or is refused later with a fuller message.
_CLEARED_BY_EMPTY = ("owner", "text", "reason")
_C1 = re.compile(rb"\xc2([\x80-\x9f])")  # valid in JSON, and they would still drive a terminal


class _PlainlyMeant(TyperCommand):
    """Refuses options that can't mean what they seem to, as when a script's variable is empty."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        for each in dict.fromkeys(each for each in given if isinstance(each, TyperOption)):
            _check_option(each, values.get(each.name or ""), given.count(each))
        return super().parse_args(ctx, args)


def _check_option(option: TyperOption, value: object, times: int) -> None:
    if times > 1 and not (option.multiple or option.is_flag):
        raise UsageError(Usage.given_twice(option.opts[0]))
    if isinstance(value, str) and not value.strip() and option.name not in _CLEARED_BY_EMPTY:
        raise UsageError(Usage.empty_option(option.opts[0]))


def command(name: str, said: Sentence) -> Callable[[_Function], _Function]:
    return app.command(name, cls=_PlainlyMeant, help=str(said()))


def option(said: Sentence, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=str(said()), **settings)


def argument(said: Sentence) -> Any:
    return typer.Argument(help=str(said()))


ConfigOption = Annotated[Path | None, option(Option.config, "--config", "-c")]
JsonOption = Annotated[bool, option(Option.json, "--json")]
FromOption = Annotated[str | None, option(Option.start, "--from")]
ToOption = Annotated[str | None, option(Option.end, "--to")]
KeysOption = Annotated[list[str] | None, option(Option.keys, "--key")]
FilterOption = Annotated[str, option(Option.filter, "--filter", show_default=False)]
UndoOption = Annotated[bool, option(Option.undo, "--undo")]


def config_path(given: Path | None) -> Path:
    if given and given_before_command:
        raise UsageError(Usage.given_twice("--config"))
    return given or next(iter(given_before_command), None) or default_config()


def client_for(given: Path | None) -> Client:
    return Client(config_path(given))


def ranges_of(start: str | None, end: str | None) -> list[Range]:
    return [(start, end)] if start is not None or end is not None else []


def name_and_value(text: str, given_as: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise UsageError(Usage.name_and_value(given_as))
    return name, value


def term(name: str, value: str | None) -> str:
    return "" if value is None else shlex.quote(f"{name}={value}")


def print_json(reply: object) -> None:
    print_json_lines([public_json(reply) + b"\n"])


def print_json_lines(lines: Iterable[bytes]) -> None:
    """As UTF-8, whatever the locale."""
    for text in [msgspec.json.format(b"".join(lines)) + b"\n"] if sys.stdout.isatty() else lines:
        sys.stdout.buffer.write(_C1.sub(lambda found: b"\\u%04x" % found[1][0], text))


def print_json_file(file: BinaryIO) -> None:
    file.seek(0)
    print_json_lines(iter(lambda: file.read(1 << 20) + file.readline(), b""))


def show(parts: Iterable["RenderableType"]) -> None:
    from rich.console import Console

    # In a pipe nothing is wrapped, so that grep finds whole keys.
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 100_000)
    for part in parts:
        console.print(part)


def say(message: object) -> None:
    print("\n".join(map(visible, str(message).split("\n"))), file=sys.stderr)


def tell(message: object) -> None:
    print(visible(message))


def run_job(client: Client, request: Call[Reply], files: Sequence[BinaryIO] = ()) -> Reply:
    """Ctrl-C cancels the job. A closed terminal doesn't: the engine carries on."""
    try:
        if not sys.stderr.isatty():
            return client.call(request, files)
        from qsync_tui.cli.progress_bars import progress_bars

        with progress_bars() as on_progress:
            return client.call(request, files, on_progress)
    except KeyboardInterrupt:
        say(Running.cancelled())
        raise


def finish(all_is_well: bool) -> None:
    raise typer.Exit(0 if all_is_well else 1)
