"""The plain dialogs. Esc always leaves one without doing anything."""

from collections.abc import Iterable

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup, VerticalScroll
from textual.screen import ModalScreen

from qsync_tui.basics.errors import QsyncError
from qsync_tui.display.pieces import BAD, line, plain
from qsync_tui.tui.bindings import WordedScreen, key
from qsync_tui.tui.gate import Answer
from qsync_tui.tui.widgets.key_hints import KeyHints
from qsync_tui.tui.widgets.readouts import Prose
from qsync_tui.wording.messages import Message, Sentence
from qsync_tui.wording.sentences.key_sentences import Press

Parts = Iterable[RenderableType]
GO_AHEAD = "dismiss(True)"  # the action whose label each dialog chooses


def complaint(error: QsyncError) -> list[Text]:
    return [plain(part, BAD) for part in str(error.said).split("\n")]


class Body(VerticalScroll):
    BINDINGS = [
        key("j", "scroll_down", Press.move, show=False),
        key("k", "scroll_up", Press.move, show=False),
        key("space,ctrl+f", "page_down", Press.move, show=False),
        key("ctrl+b", "page_up", Press.move, show=False),
        key("G", "scroll_end", Press.move, show=False),
    ]


class Dialog(ModalScreen[Answer], WordedScreen[Answer]):
    """A box with a title, text that scrolls, and under that its controls and its keys."""

    BINDINGS = [key("escape", "dismiss", Press.cancel)]

    def __init__(self, heading: object, parts: Parts = (), does: Sentence = Press.go_ahead) -> None:
        """`does` is the label of the key that goes ahead."""
        super().__init__()
        self.heading = heading
        self.prose = Prose(parts)
        self.does = does

    def compose(self) -> ComposeResult:
        with Body(id="box") as box:
            box.border_title = line(self.heading)  # as `Text`, since a string would be read as markup
            yield from self.compose_body()
            with VerticalGroup(id="controls"):
                yield from self.compose_controls()
                yield KeyHints()

    def compose_body(self) -> ComposeResult:
        yield self.prose

    def compose_controls(self) -> ComposeResult:
        yield from ()

    def label_of(self, binding: Binding) -> Message:
        return self.does() if binding.action == GO_AHEAD else super().label_of(binding)


class Notice(Dialog[None]):
    BINDINGS = [key("escape,enter,q", "dismiss", Press.close)]


class Confirm(Dialog[bool]):
    BINDINGS = [key("enter,y", GO_AHEAD, Press.go_ahead)]


class Caution(Dialog[bool]):
    """For what can't be undone. Enter is pressed by habit, so only `y` goes ahead."""

    BINDINGS = [key("y", GO_AHEAD, Press.go_ahead)]
