"""`sample`: the data of the manual's walk-throughs."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from qsync_tui.cli import command_parts
from qsync_tui.cli.command_parts import argument, command
from qsync_tui.wording.messages import joined, spoken
from qsync_tui.wording.sentences.help_sentences import Command, Option
from qsync_tui.wording.sentences.result_sentences import Sample


@command("sample", Command.sample)
def sample(
    name: Annotated[Literal["files", "api", "close"], argument(Option.sample)],
    folder: Annotated[Path | None, argument(Option.sample_folder)] = None,
) -> None:
    from qsync_tui.demo.sample_apis import serving_apis
    from qsync_tui.demo.sample_folders import make_folder, write_files

    folder = folder or Path(f"sample-{name}")
    make_folder(folder)
    if name != "api":
        command_parts.say(Sample.wrote(folder, joined(write_files(name, folder, spoken()))))
        return
    with serving_apis(folder) as files, suppress(KeyboardInterrupt):
        command_parts.say(Sample.wrote(folder, joined(files)))
        command_parts.say(Sample.serving())
        signal.pause()
