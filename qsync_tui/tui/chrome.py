"""The lines around the panels: tabs, status and key hints."""

from collections.abc import Iterator

from rich.text import Text
from textual.binding import Binding
from textual.screen import Screen
from textual.widget import Widget

from qsync_tui.display.parts import ACCENT, QUIET
from qsync_tui.tui.canvas import Canvas
from qsync_tui.tui.table import fitted

_TEXTUALS_OWN = ("ctrl+c", "super+c", "ctrl+q", "shift+tab")
_ALWAYS_SHOWN = ("help", "quit", "back", "cancel", "close")


class Lines(Canvas):
    """Lines of text that are cut to the width and never wrapped."""

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._content: tuple[list[Text], Text] = ([], Text())

    def show(self, *lines: Text, right: Text | None = None) -> None:
        """`right` ends the first line."""
        if (content := (list(lines), right or Text())) != self._content:
            if len(lines) != len(self._content[0]):
                self.refresh(layout=True)
            self._content = content
            self._redraw()

    def on_resize(self) -> None:
        self._redraw()

    def get_content_height(self, *_: object) -> int:
        return len(self._content[0])

    def _redraw(self) -> None:
        lines, right = self._content
        width = self.size.width
        first = [fitted(each, max(width - right.cell_len, 1)) + right for each in lines[:1]]
        self.paint([*first, *(fitted(each, width) for each in lines[1:])])


class Note(Widget):
    """Text that wraps, for the whole of what a table's row has to cut."""

    def __init__(self) -> None:
        super().__init__()
        self._text = Text()

    def show(self, *lines: Text) -> None:
        if (text := Text("\n").join(lines)) != self._text:
            self._text = text
            self.refresh()

    def render(self) -> Text:
        return self._text


def keys_of(screen: Screen[object], *, hidden_too: bool = False) -> Iterator[tuple[str, Binding]]:
    """The keys that work right now, each action once."""
    seen = set()
    for node, binding, *_ in screen.active_bindings.values():
        listed = binding.show or (hidden_too and binding.key not in _TEXTUALS_OWN)
        if binding.description and listed and (id(node), binding.action) not in seen:
            seen.add((id(node), binding.action))
            yield screen.app.get_key_display(binding), binding


class Hints(Lines):
    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, self._update)
        self.call_after_refresh(self._update)

    def on_resize(self) -> None:
        self._update()

    def _update(self, *_: object) -> None:
        hints = [
            (b.description, Text.assemble((key, f"bold {ACCENT}"), (f" {b.description}", QUIET)))
            for key, b in keys_of(self.screen)
        ]
        pinned = Text("  ").join(hint for name, hint in hints if name in _ALWAYS_SHOWN)
        shown = Text()
        for name, hint in sorted(hints, key=lambda each: each[0] == "mark"):
            if name not in _ALWAYS_SHOWN and shown.cell_len + hint.cell_len + pinned.cell_len + 2 <= self.size.width:
                shown += hint + Text("  ")
        self.show(shown, right=pinned)
