"""A dialog with fields. The values live in `Field` and `Options`, where the flow that made them reads them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.containers import Grid
from textual.widget import Widget
from textual.widgets import Input, Label, RadioButton, RadioSet

from qsync_tui.basics.errors import QsyncError
from qsync_tui.display.pieces import plain
from qsync_tui.tui.bindings import key
from qsync_tui.tui.dialogs.dialog import GO_AHEAD, Dialog, Parts, complaint
from qsync_tui.tui.widgets.readouts import Prose
from qsync_tui.tui.widgets.text_box import CommandBox, TextBox
from qsync_tui.wording.messages import Message, Sentence
from qsync_tui.wording.sentences.key_sentences import Press

_ONE_LINE = 62  # cells; options that take more go one under another


@dataclass
class Field:
    label: Message
    text: str = ""
    placeholder: Message | str = ""
    is_command: bool = False

    @property
    def value(self) -> str:
        return self.text.strip()


@dataclass
class Options:
    label: Message
    options: Sequence[Text]
    chosen: int = 0


class _Option(RadioButton):
    """Its mark shows without colour."""

    BUTTON_LEFT = ""
    BUTTON_RIGHT = ""

    def on_mount(self) -> None:
        self.watch(self, "value", self._set_mark)

    def _set_mark(self, is_chosen: bool) -> None:
        self.BUTTON_INNER = "●" if is_chosen else "○"


class _OneOf(RadioSet, inherit_bindings=False):
    """The arrows choose at once, so that Enter is free to send the form."""

    BINDINGS = [
        key("right,space", "choose(1)", Press.choose, sign="←→"),
        key("left", "choose(-1)", Press.choose, show=False),
    ]

    def __init__(self, field: Options) -> None:
        buttons = [_Option(text, index == field.chosen) for index, text in enumerate(field.options)]
        super().__init__(*buttons, compact=True)
        self.set_class(sum(text.cell_len + 5 for text in field.options) <= _ONE_LINE, "-one-line")

    def action_choose(self, by: int) -> None:
        buttons = self.query(_Option)
        buttons[(self.pressed_index + by) % len(buttons)].value = True


def _control_of(field: Field | Options) -> Widget:
    if isinstance(field, Options):
        return _OneOf(field)
    return (CommandBox if field.is_command else TextBox)(field.text, field.placeholder)


class Form(Dialog[bool]):
    BINDINGS = [
        key("enter", GO_AHEAD, Press.go_ahead, priority=True),
        key("tab,down", "step(1)", Press.next_field, sign="tab", priority=True),
        key("shift+tab,up", "step(-1)", Press.next_field, show=False, priority=True),
    ]

    def __init__(
        self, heading: object, fields: Sequence[Field | Options], describe: Callable[[], Parts], does: Sentence
    ) -> None:
        """`describe` gives the text above the fields, again after each change, so that it follows what is chosen."""
        super().__init__(heading, describe(), does)
        self._describe = describe
        self._fields = [each for each in fields if isinstance(each, Field) or len(each.options) > 1]
        self._controls: list[Widget] = []
        self._current = 0
        self._problem: list[Text] = []

    def again(self, error: QsyncError) -> "Form":
        """The same form, with all that was typed and what is wrong with it."""
        form = Form(self.heading, self._fields, self._describe, self.does)
        form._current = self._current
        form._problem = complaint(error)
        return form

    def compose_controls(self) -> ComposeResult:
        with Grid(id="fields"):
            for field in self._fields:
                control = _control_of(field)
                self._controls.append(control)
                yield Label(plain(field.label))
                yield control
        yield Prose(self._problem, id="problem")

    def on_mount(self) -> None:
        if self._controls:
            self.query_one("#box").can_focus = False
            self.set_focus(self._controls[self._current])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "step" or len(self._controls) > 1

    def action_step(self, by: int) -> None:
        self.set_focus(self._controls[(self._current + by) % len(self._controls)])

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget in self._controls:
            self._current = self._controls.index(event.widget)
            for index, label in enumerate(self.query("#fields > Label")):
                label.set_class(index == self._current, "-current")

    @on(Input.Changed)
    @on(RadioSet.Changed)
    def _read_fields(self) -> None:
        for field, control in zip(self._fields, self._controls, strict=True):
            if isinstance(field, Field) and isinstance(control, Input):
                field.text = control.value
            elif isinstance(field, Options) and isinstance(control, RadioSet):
                field.chosen = control.pressed_index
        self.prose.update(self._describe())

    @on(events.Key)
    @on(events.Paste)
    def _type_in_next_box(self, event: events.Key | events.Paste) -> None:
        """Text that is typed on a choice goes to the next field that takes text."""
        if isinstance(event, events.Key) and (not event.is_printable or event.key == "space"):
            return
        if box := next((each for each in self._controls[self._current :] if isinstance(each, TextBox)), None):
            event.prevent_default()
            event.stop()
            self.set_focus(box)
            box.paste(event.text if isinstance(event, events.Paste) else event.character or "")
