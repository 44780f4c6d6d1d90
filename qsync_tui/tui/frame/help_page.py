"""What `?` shows: what the panel is for, its keys, and its marks."""

from collections.abc import Iterable, Iterator

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding

from qsync_tui.display.pieces import ACCENT, QUIET, plain
from qsync_tui.tui.bindings import key
from qsync_tui.tui.dialogs.full_page import Page
from qsync_tui.tui.panels.panel import Panel
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.typesetting import aligned
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.key_sentences import Guide, Press


class HelpPage(Page[None]):
    BINDINGS = [key("escape,enter,q", "dismiss", Press.close)]

    def __init__(self, panel: Panel, everywhere: Iterable[Binding]) -> None:
        super().__init__(panel.desk, Guide.title(panel.TITLE()), _parts(panel, everywhere))


def _range_of(signs: list[str]) -> str:
    return f"{signs[0]}–{signs[-1]}" if signs[1:] else signs[0]


def _parts(panel: Panel, everywhere: Iterable[Binding]) -> Iterator[RenderableType]:
    def rows(bindings: Iterable[Binding]) -> list[list[object]]:
        signs: dict[str, dict[str, str]] = {}  # by help, and then by action
        for binding in bindings:
            if binding.tooltip:
                signs.setdefault(binding.tooltip, {}).setdefault(binding.action, panel.app.get_key_display(binding))
        return [[(_range_of([*keys.values()]), f"bold {ACCENT}"), Message(help)] for help, keys in signs.items()]

    own = [*panel.offered_bindings(panel.desk), *Binding.make_bindings(LongTable.BINDINGS)]
    taken = {binding.key for binding in own if binding.tooltip}  # a key of the whole screen then goes by its other name
    own_rows = rows(own)
    lines = aligned(own_rows + rows(each for each in everywhere if each.key not in taken))
    yield from [plain(panel.ABOUT()), Text(), *lines[: len(own_rows)]]
    yield from panel.more_help()
    yield from [Text(), plain(Guide.everywhere(), f"bold {QUIET}"), *lines[len(own_rows) :]]
