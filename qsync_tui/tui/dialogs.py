"""Dialogs. Each shows data as text, and Esc always leaves without doing anything."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from rich.console import Group, RenderableType
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from qsync_tui.display.parts import QUIET, plain
from qsync_tui.text import visible
from qsync_tui.tui.chrome import Hints
from qsync_tui.tui.table import Column, Row, Table, listed

_Result = TypeVar("_Result")
Body = Iterable[RenderableType]


class Scroller(VerticalScroll):
    BINDINGS = [Binding("j", "scroll_down", show=False), Binding("k", "scroll_up", show=False)]


class Dialog(ModalScreen[_Result | None]):
    BINDINGS = [Binding("escape", "leave", "cancel")]

    def __init__(self, heading: str, body: Body = ()) -> None:
        super().__init__()
        self.heading = heading
        self.body = Static(Group(*(parts := list(body))))
        self._has_body = bool(parts)

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(visible(self.heading))
            if self._has_body:
                yield Scroller(self.body)
            yield from self.controls()
            yield Hints()

    def controls(self) -> ComposeResult:
        yield from ()

    def action_leave(self) -> None:
        self.dismiss(None)

    def action_answer(self, answer: _Result) -> None:
        self.dismiss(answer)


class Notice(Dialog[None]):
    BINDINGS = [Binding("escape,enter,q", "leave", "close")]


class ConfirmRerun(Dialog[str]):
    BINDINGS = [Binding("enter,y", "answer('go')", "rerun"), Binding("t", "answer('type')", "type a range")]


class Confirm(Dialog[bool]):
    BINDINGS = [Binding("enter,y", "answer(True)", "go ahead")]


class ConfirmSend(Dialog[bool]):
    # Not Enter: a write can't be undone, and Enter is pressed by habit.
    BINDINGS = [Binding("y", "answer(True)", "send")]


class _Field(Input):
    # On the field, not as a priority key of the dialog: that would overtake text that was typed just before it.
    BINDINGS = [Binding("enter", "screen.submit", "ok")]


class Form(Dialog[list[str]]):
    """`fields` maps each label to its first value and its placeholder."""

    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
        Binding("tab", "app.focus_next", "next field"),
    ]

    def __init__(self, heading: str, fields: Mapping[str, tuple[str, str]], body: Body = ()) -> None:
        super().__init__(heading, body)
        self._fields = fields

    def controls(self) -> ComposeResult:
        for label, (value, placeholder) in self._fields.items():
            with Horizontal(classes="field"):
                yield Static(plain(label, QUIET))
                yield _Field(value, placeholder, compact=True)

    def on_mount(self) -> None:
        for scroller in self.query(Scroller):
            scroller.can_focus = False
        for field in self.query(Input):
            field.cursor_blink = False  # an idle screen sends nothing

    def action_submit(self) -> None:
        self.dismiss([field.value for field in self.query(Input)])


class Pick(Dialog[Row]):
    AUTO_FOCUS = "Table"
    BINDINGS = [Binding("enter", "pick", "choose")]

    def __init__(self, heading: str, columns: Sequence[Column], rows: Sequence[dict[str, Any]]) -> None:
        super().__init__(heading)
        self._table = Table(columns, listed(lambda: [row | {"id": index} for index, row in enumerate(rows)]))
        self._table.styles.height = min(len(rows) + 1, 15)

    def controls(self) -> ComposeResult:
        yield self._table

    async def on_mount(self) -> None:
        await self._table.reload()

    def action_pick(self) -> None:
        self.dismiss(self._table.selected)
