"""The footer."""

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen
from textual.widgets import Footer

_WAYS_OUT = ("escape", "question_mark", "q")


class KeyHints(Footer):
    """Shows as many keys as fit whole. The keys for help and for leaving always show, on the right."""

    def __init__(self) -> None:
        super().__init__(show_command_palette=False, compact=True)
        self._hinted: object = None

    def _to_hint(self) -> dict[str, Binding]:
        """The first key of each action, which is what `Footer` makes a widget for."""
        bindings: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show:
                bindings.setdefault(active.binding.action, active.binding)
        return bindings

    def _width_of(self, binding: Binding) -> int:
        return cell_len(f"{self.app.get_key_display(binding)} {binding.description}  ")

    def compose(self) -> ComposeResult:
        bindings = self._to_hint()
        hints = list(zip(bindings.values(), super().compose(), strict=False))
        self._hinted = (bindings, self.size.width) if hints else None
        hints.sort(key=lambda each: each[0].key != "enter")
        ways_out = [(binding, widget) for binding, widget in hints if binding.key in _WAYS_OUT]
        room = self.size.width - sum(self._width_of(binding) for binding, _ in ways_out) + 2
        for binding, widget in hints:
            if binding.key not in _WAYS_OUT and self._width_of(binding) <= room:
                room -= self._width_of(binding)
                yield widget
        for _, widget in ways_out:
            widget.styles.offset = (max(room, 0), 0)
            yield widget

    def bindings_changed(self, screen: Screen[object]) -> None:
        """`Footer` makes all its widgets again each time, and most moves of the cursor leave the keys as they were."""
        if self.display and self.size.width and (hinted := (self._to_hint(), self.size.width)) != self._hinted:
            self._hinted = hinted
            super().bindings_changed(screen)

    def on_resize(self) -> None:
        self.bindings_changed(self.screen)
