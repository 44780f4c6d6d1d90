"""A line to type in."""

import re

from rich.highlighter import Highlighter
from rich.text import Text
from textual.events import Paste
from textual.widgets import Input


class _Harmless(Highlighter):
    """`Input` would send a control character to the terminal as it is."""

    def highlight(self, text: Text) -> None:
        text.plain = "".join(each if each.isprintable() or each == "\u3000" else "�" for each in text.plain)


class TextBox(Input):
    LONGEST = 2000  # characters

    def __init__(self, value: str = "", placeholder: object = "") -> None:
        super().__init__(value, str(placeholder), _Harmless(), select_on_focus=False, compact=True)
        self.cursor_blink = False  # each blink would be sent down the line

    def on_paste(self, event: Paste) -> None:
        """`Input` would keep only the first line."""
        event.prevent_default()
        event.stop()
        self.paste(event.text)

    def paste(self, text: str) -> None:
        self.replace(re.sub(r"[\r\n]+", " ", text.rstrip("\r\n"))[: self.LONGEST], *self.selection)


class CommandBox(TextBox):
    """For a command as a browser copies it, which is long, and has a backslash at the end of each line."""

    LONGEST = 100_000

    def paste(self, text: str) -> None:
        super().paste(re.sub(r"\\[ \t]*[\r\n]+", " ", text))
