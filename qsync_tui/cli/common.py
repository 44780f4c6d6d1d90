"""What the commands share: the app, their common options, and how they print and wait."""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qsync_tui.engine.client import Client
from qsync_tui.errors import QsyncError, UsageError

if TYPE_CHECKING:
    from rich.console import RenderableType

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

ConfigOption = Annotated[
    Path | None, typer.Option("--config", "-c", help="The config. Default: QSYNC_CONFIG, or else qsync.yaml here.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
FromOption = Annotated[str | None, typer.Option("--from", help="An ISO time, a date, or such as -2h.")]
ToOption = Annotated[str | None, typer.Option("--to", help="The end, which is not included.")]
ExportOption = Annotated[Path | None, typer.Option(help="Write a report: .xlsx, .html or .csv.")]
VoidListOption = Annotated[Path | None, typer.Option(help="Write which duplicates to keep or void: .xlsx or .csv.")]

given_before_command: list[Path] = []


def config_path(option: Path | None) -> Path:
    return option or next(iter(given_before_command), None) or Path(os.environ.get("QSYNC_CONFIG") or "qsync.yaml")


def client_for(option: Path | None) -> Client:
    return Client(config_path(option))


def ranges_of(start: str | None, end: str | None) -> list[tuple[str | None, str | None]]:
    return [(start, end)] if start is not None or end is not None else []


def name_and_value(text: str, option: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise UsageError(f"{option} takes FIELD=VALUE, such as amount=12.50.")
    return name, value


def print_json(answer: Any) -> None:
    # Raw C1 controls would be valid JSON, and would still drive a terminal.
    text = json.dumps(answer, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    print(text if text.isascii() else text.translate({code: f"\\u{code:04x}" for code in range(0x80, 0xA0)}))


def show(parts: Iterable["RenderableType"]) -> None:
    from rich.console import Console

    # In a pipe nothing is wrapped, so that grep finds whole keys.
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 100_000)
    for part in parts:
        console.print(part)


def say(message: str) -> None:
    from qsync_tui.text import visible

    print("\n".join(map(visible, message.split("\n"))), file=sys.stderr)


def run_job(client: Client, name: str, /, **parameters: Any) -> Any:
    """Ctrl-C cancels the job. A closed terminal doesn't: the engine carries on."""
    job = client.call(name, **parameters)
    try:
        if not sys.stderr.isatty():
            return client.finish(job)
        from qsync_tui.cli.progress import progress_bars

        with progress_bars() as on_progress:
            return client.finish(job, on_progress)
    except KeyboardInterrupt:
        with suppress(QsyncError):
            client.ask_running("cancel", id=job["id"])
        say("Cancelled. What had finished is kept.")
        raise


def finish(all_is_well: bool) -> None:
    raise typer.Exit(0 if all_is_well else 1)
