"""Key bindings in two languages. The footer, the help and the palette are all made from them.

Textual reads `BINDINGS` at import, before a language is chosen. So a binding holds the codes of its sentences, and
`WordedScreen` puts them into words.
"""

import unicodedata
from dataclasses import replace

from rich.text import Text
from textual.binding import ActiveBinding, Binding
from textual.events import Key
from textual.screen import Screen

from qsync_tui.display.pieces import ACCENT, QUIET, line
from qsync_tui.tui.gate import Answer
from qsync_tui.wording.messages import Message, Sentence


def key(
    keys: str,
    action: str,
    label: Sentence,
    help: Sentence | None = None,
    *,
    show: bool = True,
    sign: str | None = None,
    priority: bool = False,
) -> Binding:
    """`label` is for the footer and the palette. Only a key that has `help` is listed in the help."""
    tooltip = help.code if help else ""
    return Binding(keys, action, label.code, show=show, key_display=sign, priority=priority, tooltip=tooltip)


def hint(sign: str, label: object) -> Text:
    """A key, as the footer shows it."""
    return line((sign, f"bold {ACCENT}"), " ", (label, QUIET))


class WordedScreen(Screen[Answer]):
    def label_of(self, binding: Binding) -> Message:
        return Message(binding.description)

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        return {name: self._worded(active) for name, active in super().active_bindings.items()}

    def _worded(self, active: ActiveBinding) -> ActiveBinding:
        if not active.binding.show:
            return active
        binding = replace(active.binding, description=str(self.label_of(active.binding)))
        return active._replace(binding=binding, tooltip=str(Message(active.tooltip)))

    async def on_key(self, event: Key) -> None:
        """An input method for Chinese types ？ for ?, and it counts as that key."""
        character = unicodedata.normalize("NFKC", event.character or "")
        if event.is_printable and character != event.character and character.strip(", "):
            named = next(iter(Binding.make_bindings([(character, "")])))
            if active := self.active_bindings.get(named.key):
                await self.app.run_action(active.binding.action, active.node)
