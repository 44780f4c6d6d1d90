"""What is new, and what was resolved, since this operator last looked."""

from collections.abc import Iterator
from functools import partial

from rich.text import Text

from qsync_tui.api.screen import Change, InView, ListChanges, Share, Slice
from qsync_tui.display.parts import GOOD, QUIET, WARN, amount
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.screen import Card, Col, Empty, Press, Title
from qsync_tui.text import visible_key
from qsync_tui.tui.columns import Column
from qsync_tui.tui.dialogs import Dialog
from qsync_tui.tui.drawing import sums
from qsync_tui.tui.flows.finding import open_story
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.layout import aligned
from qsync_tui.tui.shell import Shell
from qsync_tui.tui.table import Table

LIST_NEW, SEEN = "list", "seen"


class ChangesPage(Dialog[str]):
    WHOLE = True

    def __init__(self, shell: Shell, name: str, since: int) -> None:
        super().__init__(Title.changes(name, shell.time(since)))
        self._shell, self._name, self._since = shell, name, since
        self._new = self._resolved = Share()
        self.table = Table(self._columns, self._fetch, lambda change: change.id)

    async def _fetch(self, view: InView) -> Slice[Change]:
        changes = await self._shell.call(ListChanges(self._shell.among(self._name), self._since, view))
        self._new, self._resolved = changes.new, changes.resolved
        return changes.rows

    def _columns(self) -> list[Column[Change]]:
        return [
            Column("", lambda it: (f"✓ {Col.resolved()}", GOOD) if it.resolved else (f"+ {Col.new()}", WARN)),
            Column(Heading.key(), lambda it: (visible_key(it.key), "bold"), least=10),
            Column(Heading.amount(), lambda it: amount(it.amount), right=True, sparse=True),
            Column("", lambda it: (it.currency, QUIET), sparse=True),
            Column(Heading.kind(), lambda it: it.kind),
            Column(Heading.cause(), lambda it: it.cause, least=8),
            Column(Heading.time(), lambda it: (self._shell.time(it.made_at), QUIET), optional=True),
        ]

    def body(self, width: int, room: int) -> tuple[list[Text], Text]:
        totals = [
            [(Card.new(self._new.findings), WARN), sums(self._new.money, width - 20)],
            [(Card.resolved(self._resolved.findings), GOOD), sums(self._resolved.money, width - 20)],
        ]
        if self.table.is_short:
            self._shell.in_background(self.table.reload())
        return [
            *aligned(totals),
            Text(),
            *self.table.draw(width, room - 3, (0, 0), empty=Empty.changes()),
        ], self.table.place

    def _open(self) -> Flow | None:
        change = self.table.selected
        return open_story(self._shell, self._name, change.key) if change and change.key else None

    def keys(self) -> Iterator[Key]:
        yield Key("enter", Press.story, self._open, applies=bool(self.table.selected))
        yield Key("/,f", Press.list_new, partial(self.close, LIST_NEW), applies=bool(self._new.findings))
        yield Key("s", Press.seen, partial(self.close, SEEN), applies=bool(self.table.total))
        yield from self.table.keys()
        yield Key("escape,q,w", Press.back, self.close)
