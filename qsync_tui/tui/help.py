"""What `?` shows: what the panel is for, its keys, and its marks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import RenderableType

from qsync_tui.display.parts import ACCENT, QUIET, plain
from qsync_tui.display.sentences.screen import Guide
from qsync_tui.tui.dialogs import Notice
from qsync_tui.tui.keys import Key
from qsync_tui.tui.layout import aligned
from qsync_tui.tui.panels.base import Panel
from qsync_tui.tui.shell import Shell


class _Help(Notice):
    WHOLE = True


async def show_help(shell: Shell, panel: Panel, own: Sequence[Key], everywhere: Sequence[Key]) -> None:
    await shell.ask(_Help(Guide.title(panel.TITLE()), _page(panel, own, everywhere)))


def _page(panel: Panel, own: Sequence[Key], everywhere: Sequence[Key]) -> Iterator[RenderableType]:
    def rows(keys: Sequence[Key]) -> list[list[object]]:
        return [[(key.shown, f"bold {ACCENT}"), key.help()] for key in keys if key.help]

    # A key that the panel has taken over is shown by its other name.
    taken = {name for key in own if key.help for name in key.names.split(",")}
    free = [(key, [name for name in key.names.split(",") if name not in taken]) for key in everywhere]
    lines = aligned(rows(own) + rows([replace(key, names=",".join(names)) for key, names in free if names]))
    yield plain(panel.ABOUT())
    yield ""
    yield from lines[: len(rows(own))]
    yield from panel.more_help()
    yield ""
    yield plain(Guide.everywhere(), f"bold {QUIET}")
    yield from lines[len(rows(own)) :]
