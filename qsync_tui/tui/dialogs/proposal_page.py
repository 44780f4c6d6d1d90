"""What `suggest` found: the findings before and after, each setting with its evidence, and the lines to be saved."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult

from qsync_tui.api.setup_calls import Proposal
from qsync_tui.display.pieces import QUIET, indented, line, plain
from qsync_tui.display.proposal_view import findings_table, overall_effect, suggestions_table
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.full_page import Page
from qsync_tui.tui.widgets.typesetting import wrapped
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.suggestion_sentences import Offer

TAKE = "take"
LEAVE_OUT = "leave out"


class ProposalPage(Page[str]):
    """Enter is pressed by habit, so only `y` changes the config."""

    BINDINGS = [key("y", "take", Press.take), key("o", "leave_out", Press.leave_out)]

    def __init__(self, desk: Desk, proposal: Proposal) -> None:
        super().__init__(desk, Offer.title(proposal.name), _parts(proposal))
        self._has_choice = len({each.setting for each in proposal.suggestions}) > 1

    @action(writes=True)
    def action_take(self) -> None:
        self.dismiss(TAKE)

    @action(when=lambda self: self._has_choice)
    def action_leave_out(self) -> None:
        self.dismiss(LEAVE_OUT)


@dataclass(frozen=True)
class _Paragraph:
    """A table's cell that breaks Chinese anywhere, where Rich would only break it at a space."""

    said: Message

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        return wrapped([line(self.said)], options.max_width)


def _parts(proposal: Proposal) -> Iterator[RenderableType]:
    yield overall_effect(proposal)
    for table in (findings_table(proposal), suggestions_table(proposal, _Paragraph)):
        yield ""
        yield table
    yield from (line((note, QUIET)) for note in proposal.notes)
    yield ""
    yield plain(Offer.goes_in_config(), f"bold {QUIET}")
    yield from indented(proposal.yaml)
