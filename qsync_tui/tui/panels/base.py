"""What every panel is."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.display.parts import ACCENT, QUIET, line
from qsync_tui.display.sentences.screen import Does, Press
from qsync_tui.messages import Sentence
from qsync_tui.tui.keys import Key
from qsync_tui.tui.layout import filled, indented, rule, wrapped
from qsync_tui.tui.shell import Place, Shell
from qsync_tui.tui.table import Table


class Panel:
    TITLE: ClassVar[Sentence]
    ABOUT: ClassVar[Sentence]

    def __init__(self, shell: Shell) -> None:
        self.shell, self._focus = shell, 0

    @property
    def tables(self) -> Sequence[Table[Any]]:
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    @property
    def focused(self) -> Table[Any]:
        return self.tables[self._focus % len(self.tables)]

    @property
    def is_typing(self) -> bool:
        """Then letters are text, and no key of the whole screen works."""
        return False

    def take(self, key: str) -> bool:
        return False

    def paste(self, text: str) -> None:
        """Pasted text must not act as keys."""

    def open(self, place: Place) -> None:
        """Called when the panel comes into view."""

    async def reload(self) -> None:
        """Only the panel in view is reloaded."""
        for table in self.tables:
            await table.reload()

    def follow_cursor(self) -> None:
        """Called after each key."""
        if self.focused.is_short:
            self.shell.in_background(self.focused.reload())

    def click(self, x: int, y: int) -> None:
        self._focus = next((index for index, table in enumerate(self.tables) if table.click(x, y)), self._focus)

    def _focus_next(self) -> None:
        self._focus = (self._focus + 1) % len(self.tables)

    def keys(self) -> Iterator[Key]:
        if len(self.tables) > 1:
            yield Key("tab,shift+tab", Press.other_list, self._focus_next, Does.other_list)
        yield from self.focused.keys()

    def more_help(self) -> Iterator[RenderableType]:
        yield from ()


class SubjectPanel(Panel):
    """Shows one strategy or reconciliation at a time."""

    _chosen: str | None = None

    def names(self) -> list[str]:
        raise NotImplementedError

    def switch_to(self, name: str) -> None:
        self._chosen = name
        for table in self.tables:
            table.clear()

    @property
    def subject(self) -> str | None:
        names = self.names()
        return self._chosen if self._chosen in names else next(iter(names), None)

    def switcher(self, width: int) -> Text:
        """The names, turned so that the current one is always in view."""
        names = self.names()
        parts = [line((f"[{it}]", f"bold {ACCENT}") if it == self.subject else (it, QUIET)) for it in names]
        first, place = 0, names.index(self.subject) if self.subject else 0
        while first < place and sum(part.cell_len + 2 for part in parts[first : place + 1]) > width - 2:
            first += 1
        return line(("‹ " if first else "", QUIET), Text("  ").join(parts[first:]))

    async def _step(self, by: int) -> None:
        if self.subject:
            names = self.names()
            self.switch_to(names[(names.index(self.subject) + by) % len(names)])
            await self.reload()

    def keys(self) -> Iterator[Key]:
        several = len(self.names()) > 1
        yield Key("right,l", Press.switch, partial(self._step, 1), Does.switch, several, sign="←→")
        yield Key("left,h", Press.switch, partial(self._step, -1), applies=several, hinted=False)
        yield from super().keys()


def footnote(texts: Sequence[Text], width: int, height: int, place: Text) -> list[Text]:
    """Under a table: the whole of what its selected row has to cut."""
    lines = [each for text in texts if text for each in wrapped(text, width - 2, height - 1)]
    return filled([rule(Text(), place, width), *indented(lines)], height)
