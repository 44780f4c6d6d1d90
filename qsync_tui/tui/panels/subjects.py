"""A panel that shows one strategy or reconciliation at a time."""

from rich.text import Text
from textual.binding import Binding

from qsync_tui.display.parts import ACCENT, QUIET, line
from qsync_tui.tui.base import Panel


class SubjectPanel(Panel):
    BINDINGS = [
        Binding("right,l", "step(1)", "switch", key_display="←→"),
        Binding("left,h", "step(-1)", "previous", show=False),
    ]
    _chosen: str | None = None

    def names(self) -> list[str]:
        raise NotImplementedError

    def switch_to(self, name: str) -> None:
        self._chosen = name

    @property
    def subject(self) -> str | None:
        names = self.names()
        return self._chosen if self._chosen in names else next(iter(names), None)

    def switcher(self) -> Text:
        """The names, turned so that the current one is always in view."""
        names = self.names()
        first = max(names.index(self.subject) - 2, 0) if self.subject else 0
        shown = (
            line((f"[{n}]", f"bold {ACCENT}")) if n == self.subject else line((f" {n} ", QUIET)) for n in names[first:]
        )
        return line(("‹" if first else " ", QUIET), Text(" ").join(shown))

    def applies(self, action: str) -> bool:
        return action != "step" or len(self.names()) > 1

    def action_step(self, by: int) -> None:
        if self.subject:
            names = self.names()
            self.switch_to(names[(names.index(self.subject) + by) % len(names)])
            self.reload_soon()
