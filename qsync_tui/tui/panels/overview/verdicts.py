"""The overview's reconciliations, in as much detail as there is room for."""

from collections.abc import Iterable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.reactive import reactive

from qsync_tui.api.kinds import Verdict
from qsync_tui.api.screen_calls import ReconciliationView
from qsync_tui.display.pieces import QUIET, plain
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.panels.cards import FullCard, brief_cards
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.tui.widgets.typesetting import wrapped
from qsync_tui.wording.sentences.screen_sentences import Card, Empty

_CARD_LINES = 5
_OTHER_LINES = 14  # the least that the rest of the screen needs, with three strategies and four steps


def _passes(view: ReconciliationView) -> bool:
    return bool(view.summary and view.summary.verdict is Verdict.PASS)


class Verdicts(VerticalGroup):
    full_cards: reactive[tuple[str, ...]] = reactive((), recompose=True, init=False)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.set_reactive(Verdicts.full_cards, self._names_if_cards_fit())

    @property
    def _room(self) -> int:
        return self.app.size.height - _OTHER_LINES

    def _names_if_cards_fit(self) -> tuple[str, ...]:
        names = tuple(each.status.name for each in self._desk.overview.reconciliations)
        return names if len(names) * _CARD_LINES <= self._room else ()

    def fit(self) -> None:
        self.full_cards = self._names_if_cards_fit()

    def compose(self) -> ComposeResult:
        for name in self.full_cards:
            yield FullCard(self._desk, partial(str, name))
        if not self.full_cards:
            yield Readout(self._briefly, classes="inset")

    def _briefly(self, width: int) -> Iterable[Text]:
        views = self._desk.overview.reconciliations
        room = max(self._room, 2)
        if not views:
            return wrapped([plain(Empty.reconciliations(), QUIET)], width)
        if len(views) <= room:
            return brief_cards(self._desk, views, width, 2 if 2 * len(views) <= room else 1)
        worst_first = sorted(views, key=_passes)
        shown = worst_first[: room - 1]
        others = worst_first[room - 1 :]
        more = Card.more(len(others), sum(not _passes(each) for each in others))
        return [*brief_cards(self._desk, shown, width, 1), plain(more, QUIET)]
