"""The half of the Reconcile panel that finds findings: filtering, grouping, sorting, columns and marks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Label

from qsync_tui.api.kinds import FINDINGS
from qsync_tui.api.screen_calls import ListFields, Look
from qsync_tui.display.pieces import ACCENT, QUIET, WARN, line, plain
from qsync_tui.grammars.times import to_ms
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import hint
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.picker import Picker
from qsync_tui.tui.flows import find_flow
from qsync_tui.tui.panels import cards
from qsync_tui.tui.panels.panel import Place, Stack, SubjectPanel
from qsync_tui.tui.panels.reconcile import changes_page
from qsync_tui.tui.panels.reconcile.detail_pane import DetailPane
from qsync_tui.tui.panels.reconcile.filter_bar import FilterBar
from qsync_tui.tui.panels.reconcile.filter_terms import TITLES, title_of
from qsync_tui.tui.panels.reconcile.worklist import Listing, Worklist
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.tui.widgets.typesetting import as_many_as_fit, rule, spread
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.screen_sentences import Card

_GROUPED_BY = ("cause", "kind", "day", "owner", "currency")
_NEXT_GROUP_SORT = {"amount": "findings", "findings": "value", "value": "amount"}


class Browser(SubjectPanel):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.lists = Worklist(desk, lambda: self.subject)
        self.table = self.lists.table
        self._bar = FilterBar(desk, self._apply_filter)
        self._totals = Label(id="totals")
        self._pane = DetailPane(self, self.lists.findings)
        self._was_sent_here = False  # by Enter in another panel, where Esc returns to
        self._looked: dict[str, int] = {}

    def compose(self) -> ComposeResult:
        yield cards.SubjectHeader(self, self._counts)
        with Stack(id="work"):
            yield HorizontalGroup(Label(plain("/ ", f"bold {ACCENT}")), self._bar, self._totals, id="filter")
            yield self.lists.findings.add_class("findings")
            yield self.lists.groups.add_class("groups")
            yield Readout(self._under_groups, classes="groups")
            yield self._pane
            yield Readout(self._bar.advice, id="advice")

    # Showing

    def switch_to(self, name: str) -> None:
        self._bar.stop_following()
        self._bar.end()
        self.lists.start_over()
        self._was_sent_here = False
        super().switch_to(name)

    def open(self, place: Place) -> None:
        if place.name:
            self.switch_to(place.name)
            self.lists.show(Listing(place.filter))
        self._was_sent_here = bool(place.name)

    def take_focus(self) -> None:
        """The stylesheet shows what goes with these classes."""
        is_typing = self._bar.is_typing
        self.update_classes({"-typing": is_typing, "-grouped": bool(self.lists.listing.group_by)})
        self.table = self.lists.table
        self.table.can_focus = not is_typing
        if not is_typing:
            self._bar.value = self.lists.listing.filter
        if self.display:
            self.screen.set_focus(self._bar if is_typing else self.table, scroll_visible=False)

    async def reload(self) -> None:
        await self.lists.table.reload()
        self.take_focus()
        view = self.desk.reconciliation(self.subject)
        if view and view.summary and not self.desk.read_only:
            as_of = to_ms(view.summary.as_of)
            self.desk.since.setdefault(self.subject, as_of)
            if self._looked.get(self.subject) != as_of:
                self._looked[self.subject] = as_of
                self.desk.in_background(self, partial(self.desk.call, Look(self.subject, as_of)))

    def redraw(self) -> None:
        super().redraw()
        width = self.query_one("#filter").size.width
        typed = max(plain(self._bar.value).cell_len, 12)
        totals = as_many_as_fit(self.lists.totals(), max(width - typed - 6, width // 3))
        if totals != self._totals.content:
            self._totals.update(totals)
        if not self.lists.listing.group_by and not self._bar.is_typing:
            self._pane.follow()

    def on_input_changed(self) -> None:
        self.query_one("#advice", Readout).redraw()

    def _counts(self, width: int) -> Iterator[Text]:
        if view := self.desk.reconciliation(self.subject):
            keys = cards.keys_of(view)
            counts = cards.counts_of(view.summary) if view.summary else []
            yield spread(keys, as_many_as_fit(counts, width - keys.cell_len - 2), width)
            if news := cards.changes_of(self.desk, view):
                yield line(news, "  ", hint("w", Press.changes()))

    def _under_groups(self, width: int) -> Iterator[Text]:
        tiers = self.lists.tiers
        yield rule(plain(Card.largest_groups(len(tiers.tiers)) if tiers.more else "", WARN), self.table.place, width)

    async def _show(self, listing: Listing, row: str | None = None) -> None:
        self.lists.show(listing, row)
        await self.reload()

    def is_ready(self) -> bool:
        return bool(self.desk.run_of(self.subject))

    def lists_findings(self) -> bool:
        return self.is_ready() and not self.lists.listing.group_by

    # Going deeper and coming back

    @action(when=lambda self: self.lists.finding and self.lists.finding.key)
    async def action_story(self) -> None:
        await find_flow.open_story(self.desk, self.subject, self.lists.findings.row.key or "")

    @action(when=lambda self: self.lists.listing.group_by and self.lists.groups.selected)
    async def action_open_group(self) -> None:
        self.lists.remember()
        await self._show(Listing(self.lists.group_filter, self.lists.listing.sort))

    @action(when=lambda self: self.lists.has_marks or self.lists.earlier or self.lists.listing.filter)
    def action_back(self) -> None:
        unfiltered = Listing(sort=self.lists.listing.sort)
        if self.lists.has_marks:
            self.lists.findings.mark_all(False)
        elif self.lists.earlier:
            self.desk.start(partial(self._show, *self.lists.earlier.pop()))
        elif self._was_sent_here:
            self.lists.show(unfiltered)
            raise SkipAction  # the screen's own Esc goes back to that panel
        else:
            self.desk.start(partial(self._show, unfiltered))

    # Filtering

    @action(when=lambda self: self.is_ready() and not self._bar.is_typing)
    def action_filter(self) -> None:
        self.lists.remember()
        self._bar.begin(self.subject)
        self.take_focus()

    async def _apply_filter(self, text: str) -> None:
        await self._show(replace(self.lists.listing, filter=text))

    async def _cancel_typing(self) -> None:
        self._bar.stop_following()
        self._bar.end()
        await self._show(*self.lists.earlier.pop())

    def on_filter_bar_cancelled(self) -> None:
        self.desk.start(self._cancel_typing)

    def on_input_submitted(self) -> None:
        self.desk.start(self._finish_typing)

    async def _finish_typing(self) -> None:
        self._bar.stop_following()
        await self._apply_filter(text := self._bar.whole)
        if self.lists.problem or not self._bar.is_typing:
            return
        if not self.table.cursor.total and re.fullmatch(r"[^\s:：=<>]+", text):  # perhaps a key that is no finding
            await self._cancel_typing()
            await find_flow.search(self.desk, text)
            return
        if self.lists.earlier[-1][0] == self.lists.listing:
            self.lists.earlier.pop()
        self._bar.end(applied=text)
        self.take_focus()
        self.redraw()  # a dialog may open before the table has heard that it has the focus

    # Grouping, sorting and columns

    async def _pick(self, heading: Message, own: Sequence[str], ticked: Sequence[str] = ()) -> str | None:
        """One of the findings' own columns, or a field of their rows."""
        fields = await self.desk.call(ListFields(self.desk.among(self.subject, self.lists.choice)))
        names = list(dict.fromkeys([*own, *self.lists.fields, *fields]))
        rows = [
            ["✓" if name in ticked else "", title_of(name), ("" if name in own else Ask.a_field(), QUIET)]
            for name in names
        ]
        place = await self.desk.ask(Picker(heading, rows))
        return None if place is None else names[place]

    @action(when=is_ready)
    async def action_group(self) -> None:
        if by := await self._pick(Ask.group_by(), _GROUPED_BY):
            if not self.lists.listing.group_by:
                self.lists.remember()
            self.lists.groups.clear()
            await self._show(replace(self.lists.listing, group_by=by))

    @action(when=is_ready)
    async def action_sort(self) -> None:
        listing = self.lists.listing
        own = [name for name in TITLES if name != "day"]
        if listing.group_by:
            await self._show(replace(listing, group_sort=_NEXT_GROUP_SORT[listing.group_sort]))
        elif by := await self._pick(Ask.sort_by(), own, [listing.sort.removeprefix("-")]):
            await self._show(replace(listing, sort=f"-{by}" if by == listing.sort else by))

    @action(when=lists_findings)
    async def action_reverse(self) -> None:
        sort = self.lists.listing.sort
        await self._show(replace(self.lists.listing, sort=sort[1:] if sort.startswith("-") else f"-{sort}"))

    @action(when=lists_findings)
    async def action_columns(self) -> None:
        fields = self.lists.fields
        if name := await self._pick(Ask.show_or_hide(), (), fields):
            fields[:] = [each for each in fields if each != name] if name in fields else [*fields, name]
            await self.reload()

    # Marks, and other views

    def can_mark(self) -> bool:
        return bool(self.lists.finding and self.lists.finding.kind in FINDINGS)

    @action(when=can_mark)
    def action_mark(self) -> None:
        self.lists.findings.mark()

    @action(when=can_mark)
    def action_mark_all(self) -> None:
        self.lists.findings.mark_all(not self.lists.findings.all_marked)

    @action(when=is_ready)
    async def action_changes(self) -> None:
        name = self.subject
        view = self.desk.reconciliation(self.subject)
        since = self.desk.since.get(name, self.desk.overview.now)
        answer = await self.desk.ask(changes_page.ChangesPage(self.desk, name, since))
        if answer == changes_page.LIST_NEW:
            self.lists.remember()
            await self._show(Listing("is:new"))
        elif answer == changes_page.SEEN and view and view.summary:
            self.desk.since[name] = to_ms(view.summary.as_of)
            await self.desk.update()

    @action(when=is_ready)
    def action_bridge(self) -> None:
        self.visit(Place("bridge", self.subject))

    @action(when=lists_findings)
    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
