"""What is new, and what was resolved, since this operator last looked."""

from operator import attrgetter

from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.api.screen_calls import Change, InView, ListChanges, Share, Slice
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import amount
from qsync_tui.display.pieces import GOOD, QUIET, WARN
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.full_page import TablePage
from qsync_tui.tui.flows import find_flow
from qsync_tui.tui.widgets.charts import sums
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.tui.widgets.typesetting import aligned, rule
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Card, Col, Empty, Title

LIST_NEW = "list"
SEEN = "seen"


class ChangesPage(TablePage[str, Change]):
    BINDINGS = [
        key("enter", "story", Press.story),
        key("/,f", "list_new", Press.list_new),
        key("s", "seen", Press.seen),
        key("escape,q,w", "dismiss", Press.back),
    ]

    def __init__(self, desk: Desk, name: str, since: int) -> None:
        table = LongTable(desk, self._columns, self._fetch, attrgetter("id"), empty=Empty.changes)
        super().__init__(desk, Title.changes(name, desk.time(since)), table)
        self._subject = name
        self._since = since
        self._new = Share()
        self._resolved = Share()

    def compose_body(self) -> ComposeResult:
        yield Readout(self._totals)
        yield self.table

    async def _fetch(self, view: InView) -> Slice[Change]:
        changes = await self.desk.call(ListChanges(self.desk.among(self._subject), self._since, view))
        self._new = changes.new
        self._resolved = changes.resolved
        return changes.rows

    def _columns(self) -> list[Column[Change]]:
        return [
            Column("", lambda it: (f"✓ {Col.cleared()}", GOOD) if it.resolved else (f"+ {Col.new()}", WARN)),
            Column(Heading.key(), lambda it: (visible_key(it.key), "bold"), least=10),
            Column(Heading.amount(), lambda it: amount(it.amount), right=True, sparse=True),
            Column("", lambda it: (it.currency, QUIET), sparse=True),
            Column(Heading.kind(), lambda it: it.kind),
            Column(Heading.cause(), lambda it: it.cause, least=8),
            Column(Heading.time(), lambda it: (self.desk.time(it.made_at), QUIET), optional=True),
        ]

    def _totals(self, width: int) -> list[Text]:
        totals = [
            [(Card.new(self._new.findings), WARN), sums(self._new.money, width - 20)],
            [(Card.resolved(self._resolved.findings), GOOD), sums(self._resolved.money, width - 20)],
        ]
        return [*aligned(totals), rule("", self.table.place, width)]

    @action(when=lambda self: self.table.selected and self.table.selected.key)
    async def action_story(self) -> None:
        await find_flow.open_story(self.desk, self._subject, self.table.row.key or "")

    @action(when=lambda self: self._new.findings)
    def action_list_new(self) -> None:
        self.dismiss(LIST_NEW)

    @action(when=lambda self: self.table.selected)
    def action_seen(self) -> None:
        self.dismiss(SEEN)
