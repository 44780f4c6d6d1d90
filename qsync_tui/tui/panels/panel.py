"""What every panel is, and the parts that most are made of."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.containers import Vertical
from textual.events import DescendantFocus
from textual.message import Message

from qsync_tui.display.pieces import ACCENT, QUIET, line, plain
from qsync_tui.tui.actions import HasActions, action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.tui.widgets.typesetting import rule, wrapped
from qsync_tui.wording.messages import Sentence
from qsync_tui.wording.sentences.key_sentences import Does, Press

OTHER_LIST = key("tab,shift+tab", "other_list", Press.other_list, Does.other_list)
SWITCH = (
    key("right,l", "switch(1)", Press.switch, Does.switch, sign="←→"),
    key("left,h", "switch(-1)", Press.switch, show=False, sign="←→"),
)


@dataclass(frozen=True)
class Place:
    """A panel, by its id, and what to show in it."""

    panel: str
    name: str | None = None
    filter: str = ""
    row: str | None = None


class Stack(Vertical):
    BLANK = True  # Textual then needn't draw what its children cover


class Panel(HasActions, Stack):
    TITLE: ClassVar[Sentence]
    ABOUT: ClassVar[Sentence]
    table: LongTable[Any]  # the one that has the keys

    @dataclass
    class Visit(Message):
        place: Place

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk

    def open(self, place: Place) -> None:
        """Called when the panel comes into view."""

    def visit(self, place: Place) -> None:
        self.post_message(self.Visit(place))

    def take_focus(self) -> None:
        self.screen.set_focus(self.table, scroll_visible=False)

    async def reload(self) -> None:
        """Only the panel in view is reloaded."""
        for table in self.query(LongTable):
            await table.reload()

    def redraw(self) -> None:
        for readout in self.query(Readout):
            readout.redraw()
        self.refresh_bindings()

    def more_help(self) -> Iterator[RenderableType]:
        yield from ()

    @action(when=lambda self: len(self.screen.focus_chain) > 1)
    def action_other_list(self) -> None:
        self.screen.focus_next()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if isinstance(event.widget, LongTable):
            self.table = event.widget
        self.redraw()


class SubjectPanel(Panel):
    """Shows one reconciliation or strategy at a time."""

    _chosen = ""

    def names(self) -> list[str]:
        return [each.status.name for each in self.desk.overview.reconciliations]

    @property
    def subject(self) -> str:
        """It is empty where none is configured."""
        names = self.names()
        return self._chosen if self._chosen in names else next(iter(names), "")

    def switch_to(self, name: str) -> None:
        self._chosen = name
        for table in self.query(LongTable):
            table.clear()

    def switcher(self, width: int) -> Text:
        """The names, turned so that the current one is always in view."""
        names = self.names()
        parts = [plain(f"[{it}]", f"bold {ACCENT}") if it == self.subject else plain(it, QUIET) for it in names]
        first = 0
        place = names.index(self.subject) if names else 0
        while first < place and sum(part.cell_len + 2 for part in parts[first : place + 1]) > width - 2:
            first += 1
        return line(("‹ " if first else "", QUIET), Text("  ").join(parts[first:]))

    @action(when=lambda self: len(self.names()) > 1)
    async def action_switch(self, by: int) -> None:
        names = self.names()
        self.switch_to(names[(names.index(self.subject) + by) % len(names)])
        await self.reload()


def heading(title: Callable[[], object], over: LongTable[Any] | None = None) -> Readout:
    """A rule with a title. Over one of two tables, it shows whether that one has the keys, and its cursor's place."""

    def draw(width: int) -> Iterator[Text]:
        if over is None:
            yield rule(plain(title(), "bold"), Text(), width)
        else:
            yield rule(plain(title(), "bold"), over.place, width, focused=over.has_focus)

    return Readout(draw)


def footnote(table: LongTable[Any], texts: Callable[[Any], Iterable[Text]], lines: int = 3) -> Readout:
    """Under a table: the whole of what its selected row has to cut."""

    def draw(width: int) -> Iterator[Text]:
        yield rule("", table.place, width)
        if table.selected is not None:
            yield from (line(" ", each) for each in wrapped(filter(None, texts(table.row)), width - 2, lines))

    readout = Readout(draw)
    readout.styles.height = lines + 1
    return readout
