"""What a form is made of: a line to type in, and a choice among a few options."""

import re
from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from qsync_tui.display.parts import ACCENT, QUIET, line, plain
from qsync_tui.messages import Message
from qsync_tui.tui.layout import fitted

CARET = Style(reverse=True, underline=True)
_LONGEST = 2000  # characters


class Field:
    def __init__(self, label: Message, text: str = "", placeholder: Message | str = "") -> None:
        self.label, self.placeholder = label, placeholder
        self.text, self._place = text, len(text)

    @property
    def value(self) -> str:
        return self.text.strip()

    def set(self, before: str, after: str = "") -> None:
        """The text on each side of the caret."""
        self.text, self._place = before + after, len(before)

    def insert(self, text: str) -> None:
        one_line = re.sub(r"[\r\n]+", " ", text.rstrip("\r\n"))[: _LONGEST - len(self.text)]
        self.set(self.text[: self._place] + one_line, self.text[self._place :])

    def take(self, key: str) -> bool:
        """Whether the key was one for typing or editing. Those of a shell's prompt work."""
        before, after = self.text[: self._place], self.text[self._place :]
        edits = {
            ("left", "ctrl+b"): (before[:-1], before[-1:] + after),
            ("right", "ctrl+f"): (before + after[:1], after[1:]),
            ("home", "ctrl+a"): ("", self.text),
            ("end", "ctrl+e"): (self.text, ""),
            ("backspace", "ctrl+h"): (before[:-1], after),
            ("delete", "ctrl+d"): (before, after[1:]),
            ("ctrl+w",): (before.rstrip()[: before.rstrip().rfind(" ") + 1], after),
            ("ctrl+u",): ("", after),
            ("ctrl+k",): (before, ""),
        }
        if len(key) == 1:
            self.insert(key)
        elif edit := next((edit for names, edit in edits.items() if key in names), None):
            self.set(*edit)
        else:
            return False
        return True

    def draw(self, width: int, focused: bool) -> list[Text]:
        if not focused:
            return [fitted(self.text or (self.placeholder, QUIET), width)]
        before, after = plain(self.text[: self._place]), self.text[self._place :]
        if before.cell_len > width - 3:
            before = plain(self.text[: self._place][-width:])
            while before and before.cell_len > width - 4:
                before = before[1:]
            before = line(("…", QUIET), before)
        caret = Text.assemble((plain(after[:1] or " ").plain, CARET))
        return [fitted(line(before, caret, after[1:] if self.text else (self.placeholder, QUIET)), width)]


class Options:
    def __init__(self, label: Message, options: Sequence[Text], chosen: int = 0) -> None:
        self.label, self.options, self.chosen = label, options, chosen

    def take(self, key: str) -> bool:
        if step := {"right": 1, " ": 1, "left": -1}.get(key):
            self.chosen = (self.chosen + step) % len(self.options)
        return bool(step)

    def draw(self, width: int, focused: bool) -> list[Text]:
        """On one line if they fit, or else one under another."""
        parts = [
            line(("● ", ACCENT), option) if index == self.chosen else line(("○ ", QUIET), (option.plain, QUIET))
            for index, option in enumerate(self.options)
        ]
        parts[self.chosen].stylize("bold reverse" if focused else "bold", 2)
        together = Text("   ").join(parts)
        return [together] if together.cell_len <= width else [fitted(part, width) for part in parts]
