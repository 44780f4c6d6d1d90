"""The Reconcile panel: all of its keys, and the actions that deal with findings. `Browser` finds them."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.kinds import FINDINGS, GAP_CAUSES, Cause, Kind
from qsync_tui.api.screen_calls import Evidence, Inspect
from qsync_tui.api.setup_calls import Suggest
from qsync_tui.basics.errors import UsageError
from qsync_tui.display.pieces import QUIET, plain
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.flows import (
    accept_flow,
    deliver_flow,
    export_flow,
    map_flow,
    note_flow,
    pair_flow,
    pull_flow,
    suggest_flow,
)
from qsync_tui.tui.flows.selections import Scope
from qsync_tui.tui.panels.panel import SWITCH
from qsync_tui.tui.panels.reconcile.browser import Browser
from qsync_tui.tui.panels.reconcile.filter_bar import syntax
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import About, Does, Guide, Press
from qsync_tui.wording.sentences.screen_sentences import Title


class Reconcile(Browser):
    TITLE = Title.reconcile
    ABOUT = About.reconcile
    BINDINGS = [
        key("enter", "story", Press.story, Does.open_finding),
        key("enter", "open_group", Press.its_rows),
        key("/,f", "filter", Press.filter, Does.filter),
        key("g", "group", Press.group, Does.group),
        key("s", "sort", Press.sort, Does.sort),
        key("S", "reverse", Press.reverse, show=False),
        key("a", "accept", Press.accept, Does.accept),
        key("a", "reopen", Press.reopen),
        key("n", "note", Press.note, Does.note),
        key("d", "deliver", Press.deliver, Does.deliver),
        key("r", "recheck", Press.recheck, Does.recheck),
        key("r", "rerun", Press.rerun),
        key("m", "map", Press.map, Does.map_finding),
        key("p", "pair", Press.pair, Does.pair),
        key("p", "unpair", Press.unpair),
        key("e", "export", Press.export, Does.export),
        key("v", "void_list", Press.void_list, Does.void_list),
        key("y", "copy", Press.copy, Does.copy_key, show=False),
        key("space", "mark", Press.mark, Does.mark),
        key("*", "mark_all", Press.mark_all),
        key("c", "columns", Press.columns, Does.columns),
        key("w", "changes", Press.changes, Does.changes),
        key("b", "bridge", Press.bridge, Does.bridge),
        key("i", "suggest", Press.suggest, Does.suggest),
        key("tab", "zoom", Press.zoom, Does.zoom),
        key("escape", "back", Press.back, Does.back_in_list),
        *SWITCH,
    ]

    def more_help(self) -> Iterator[RenderableType]:
        yield from [Text(), plain(Guide.filters(), f"bold {QUIET}"), *syntax(), Text(), plain(Guide.marks(), QUIET)]

    @property
    def _cause(self) -> Cause | None:
        return self.lists.one.cause if self.lists.one else None

    async def _evidence(self) -> Evidence:
        return await self.desk.call(Inspect(self.desk.among(self.subject), self.lists.findings.row.id))

    async def _act(self, act: Callable[[Desk, str, Sequence[Scope]], Awaitable[bool]]) -> None:
        if await act(self.desk, self.subject, self.lists.scopes()):
            self.lists.findings.mark_all(False)

    def takes_findings(self) -> bool:
        """The lines of the bridge that are no findings can be listed, but not acted on."""
        if one := self.lists.one:
            return one.kind in FINDINGS
        return self.lists.table.selected is not None or bool(self.lists.marked)

    def can_accept(self) -> bool:
        return self.takes_findings() and not self.can_reopen()

    @action(when=can_accept, writes=True)
    async def action_accept(self) -> None:
        await self._act(accept_flow.accept)

    def can_reopen(self) -> bool:
        return bool(self.lists.rows) and all(each.accepted for each in self.lists.rows)

    @action(when=can_reopen, writes=True)
    async def action_reopen(self) -> None:
        await self._act(accept_flow.reopen)

    @action(when=takes_findings, writes=True)
    async def action_note(self) -> None:
        await self._act(note_flow.note)

    def can_deliver(self) -> bool:
        one = self.lists.one
        return self.can_accept() and (not one or one.kind is Kind.MISSING or one.cause is Cause.STALE)

    @action(when=can_deliver, writes=True)
    async def action_deliver(self) -> None:
        are_stale = {each.cause for each in self.lists.rows} == {Cause.STALE}
        sendable = deliver_flow.STALE if are_stale else deliver_flow.MISSING
        await self._act(partial(deliver_flow.deliver, sendable=sendable))

    @action(when=lambda self: self.takes_findings() and self._cause not in GAP_CAUSES, writes=True)
    async def action_recheck(self) -> None:
        await self._act(pull_flow.recheck)

    @action(when=lambda self: self._cause in GAP_CAUSES, writes=True)
    async def action_rerun(self) -> None:
        scopes = self.lists.scopes()
        if gap := (await self._evidence()).gap:
            await pull_flow.rerun_gap(self.desk, gap)
        else:  # it was closed just now
            await pull_flow.recheck(self.desk, self.subject, scopes)

    @action(when=lambda self: self._cause is Cause.UNMAPPED, writes=True)
    async def action_map(self) -> None:
        if not (unmapped := (await self._evidence()).unmapped):
            raise UsageError(Ask.mapped_already())
        await map_flow.map_value(self.desk, unmapped[0].table, unmapped[0].value)

    def can_pair(self) -> bool:
        one = self.lists.one
        return len(self.lists.marked) >= 2 or bool(one and one.candidates and one.kind in FINDINGS)

    @action(when=can_pair, writes=True)
    async def action_pair(self) -> None:
        if await pair_flow.pair(self.desk, self.subject, self.lists.rows):
            self.lists.findings.mark_all(False)

    @action(when=lambda self: self._cause is Cause.BY_HAND, writes=True)
    async def action_unpair(self) -> None:
        await pair_flow.unpair(self.desk, self.subject, self.lists.findings.row)

    @action(when=Browser.is_ready, writes=True)
    async def action_suggest(self) -> None:
        await suggest_flow.suggest(self.desk, Suggest(self.subject))

    @action(when=Browser.is_ready)
    async def action_export(self) -> None:
        is_narrowed = self.lists.marked or (self.lists.listing.filter and self.lists.table.selected)
        await export_flow.export_report(self.desk, self.subject, self.lists.scopes_for_a_file() if is_narrowed else [])

    def can_void_list(self) -> bool:
        view = self.desk.reconciliation(self.subject)
        return bool(view and view.summary and any(each.kind is Kind.DUPLICATE for each in view.summary.groups))

    @action(when=can_void_list)
    async def action_void_list(self) -> None:
        await export_flow.void_list(self.desk, self.subject, self.lists.scopes_for_a_file())

    @action(when=lambda self: self.lists.rows)
    def action_copy(self) -> None:
        self.desk.copy("\n".join(each.key or "" for each in self.lists.rows))
