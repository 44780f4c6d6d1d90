"""Choosing one of a list."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from qsync_tui.tui.bindings import key
from qsync_tui.tui.dialogs.dialog import Dialog
from qsync_tui.tui.widgets.text_box import TextBox
from qsync_tui.tui.widgets.typesetting import aligned
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import Press

_OTHER_LINES = 6


class Picker(Dialog[int]):
    """Answers with the place of the chosen row. Typing narrows the rows."""

    AUTO_FOCUS = "TextBox"
    BINDINGS = [
        key("enter", "list('select')", Press.choose, priority=True),
        key("down,tab", "list('cursor_down')", Press.move, sign="↓↑", priority=True),
        key("up,shift+tab", "list('cursor_up')", Press.move, show=False, priority=True),
        key("pagedown", "list('page_down')", Press.move, show=False, priority=True),
        key("pageup", "list('page_up')", Press.move, show=False, priority=True),
        key("home", "list('first')", Press.move, show=False, priority=True),
        key("end", "list('last')", Press.move, show=False, priority=True),
    ]

    def __init__(self, heading: object, rows: Sequence[Sequence[object]]) -> None:
        super().__init__(heading)
        self._rows = aligned(rows)
        for row in self._rows:
            row.rstrip()  # or one long row would give them all an ellipsis
        self._list = OptionList(compact=True)
        self._list.can_focus = False

    def compose_body(self) -> ComposeResult:
        yield self._list

    def compose_controls(self) -> ComposeResult:
        yield TextBox(placeholder=Ask.narrow())

    def on_mount(self) -> None:
        self.query_one("#box").can_focus = False
        self._narrow("")

    def on_resize(self) -> None:
        """The box keeps its size as the list narrows."""
        self._list.styles.height = max(min(len(self._rows), self.size.height - _OTHER_LINES), 1)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow(event.value.strip().casefold())

    def _narrow(self, typed: str) -> None:
        fitting = [Option(row, str(place)) for place, row in enumerate(self._rows) if typed in row.plain.casefold()]
        self._list.set_options(fitting)
        self._list.action_first()

    async def action_list(self, action: str) -> None:
        if action != "select":
            await self._list.run_action(action)
        elif option := self._list.highlighted_option:
            self.dismiss(int(option.id or 0))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(int(event.option_id or 0))
