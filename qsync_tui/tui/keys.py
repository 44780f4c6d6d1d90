"""A key and what it does. The hints and the help are drawn from these, so they can't disagree with it."""

from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass
from typing import Any

from rich.text import Text

from qsync_tui.display.parts import ACCENT, QUIET, line
from qsync_tui.display.sentences.screen import Framing, Press
from qsync_tui.messages import Sentence
from qsync_tui.tui.layout import spread

Flow = Coroutine[Any, Any, object]  # dialogs and calls to the engine, one after another

_SIGNS = {"enter": "⏎", "escape": "esc", "up": "↑", "down": "↓", "left": "←", "right": "→", " ": "space"}
_SIGNS |= {"pagedown": "pgdn", "pageup": "pgup"}
_WAYS_OUT = (Press.help, Press.quit, Press.back, Press.cancel, Press.close)


@dataclass(frozen=True)
class Key:
    names: str  # with commas between them: a character, or Textual's name for a key that has none
    label: Sentence
    run: Callable[[], Flow | None]
    help: Sentence | None = None
    applies: bool = True  # to what is selected now
    writes: bool = False  # so read-only mode removes it
    hinted: bool = True
    sign: str = ""
    otherwise: Sentence = Framing.not_here  # said when it doesn't apply

    def is_called(self, name: str) -> bool:
        return name in self.names.split(",")

    @property
    def shown(self) -> str:
        first = self.names.split(",")[0]
        return self.sign or _SIGNS.get(first, first)

    @property
    def hint(self) -> Text:
        return hint(self.shown, self.label)


def hint(sign: str, label: Sentence) -> Text:
    return line((sign, f"bold {ACCENT}"), (f" {label()}", QUIET))


def hints(keys: Iterable[Key], width: int) -> Text:
    """As many as fit, in order. The ways out always show."""
    first_of_each: dict[str, Key] = {}
    for key in (each for each in keys if each.applies):
        first_of_each.setdefault(key.shown, key)
    hinted = [key for key in first_of_each.values() if key.hinted]
    ways_out, others = Text("  ").join(key.hint for key in hinted if key.label in _WAYS_OUT), Text()
    for each in (key.hint for key in hinted if key.label not in _WAYS_OUT):
        if others.cell_len + each.cell_len + ways_out.cell_len + 2 <= width:
            others += each + "  "
    others.rstrip()
    return spread(others, ways_out, width)
