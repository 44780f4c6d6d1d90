"""Working through a reconciliation's findings: filtering, sorting and grouping them, with the detail of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.kinds import FINDINGS
from qsync_tui.api.screen import ListFields, Look, ReconciliationView
from qsync_tui.display.parts import ACCENT, QUIET, WARN, line, plain
from qsync_tui.display.sentences.screen import About, Ask, Card, Does, Empty, Guide, Press, Title
from qsync_tui.messages import Message
from qsync_tui.times import to_ms
from qsync_tui.tui.dialogs import Pick
from qsync_tui.tui.drawing import largest_first, sums
from qsync_tui.tui.flows import finding
from qsync_tui.tui.keys import Flow, Key, hint
from qsync_tui.tui.layout import as_many_as_fit, beside, filled, indented, rendered, rule, spread, wrapped
from qsync_tui.tui.panels import cards, changes
from qsync_tui.tui.panels.actions import Actions, remedies_of
from qsync_tui.tui.panels.base import SubjectPanel
from qsync_tui.tui.panels.detail import Detail
from qsync_tui.tui.panels.filter_bar import FilterBar, syntax
from qsync_tui.tui.panels.listing import TITLES, Listing, Listings, term, title_of
from qsync_tui.tui.shell import Place, Shell, Tab
from qsync_tui.tui.table import Table

_WIDE = 140  # from here the pane goes beside the list
_GROUPED_BY = ("cause", "kind", "day", "owner", "currency")


class Reconcile(SubjectPanel):
    TITLE, ABOUT = Title.reconcile, About.reconcile

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.lists, self._detail = Listings(shell, lambda: self.subject), Detail(shell)
        self._earlier: list[tuple[Listing, str | None]] = []  # what Esc goes back to, each with its selected row
        self._sent_here = self._zoomed = False
        self._bar: FilterBar | None = None
        self._past_filters: list[str] = []
        self._looked: dict[str, int] = {}

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return [self.lists.table]

    @property
    def _view(self) -> ReconciliationView | None:
        return self.shell.reconciliation(self.subject)

    def names(self) -> list[str]:
        return [each.status.name for each in self.shell.overview.reconciliations]

    def switch_to(self, name: str) -> None:
        self.lists.listing, self.lists.listed, self._earlier, self._sent_here = Listing(), None, [], False
        super().switch_to(name)

    def open(self, place: Place) -> None:
        if place.name:
            self.switch_to(place.name)
            self.lists.show(Listing(place.filter))
        self._sent_here = bool(place.name)

    async def reload(self) -> None:
        await self.lists.reload()
        self.follow_cursor()
        if (view := self._view) and view.summary and not self.shell.read_only:
            name, as_of = view.status.name, to_ms(view.summary.as_of)
            self.shell.since.setdefault(name, as_of)
            if self._looked.get(name) != as_of:
                self._looked[name] = as_of
                self.shell.in_background(self.shell.call(Look(name, as_of)))

    def follow_cursor(self) -> None:
        super().follow_cursor()
        if self.subject and not self.lists.listing.group_by and not self._bar:
            self._detail.follow(self.subject, self.lists.findings.selected)

    def draw(self, width: int, height: int) -> list[Text]:
        if not (view := self._view):
            return indented(wrapped(plain(Empty.reconciliations(), QUIET), width - 2))
        lines = self._heading(view, width, height)
        table, top = self.lists.table, len(lines) + 1
        room, has_pane = height - top, not self.lists.listing.group_by or bool(self._bar)
        if has_pane and width >= _WIDE and not self._bar:
            left = width * (4 if self._zoomed else 6) // 11
            rows = [self._filter_line(left), *table.draw(left, room, (0, top), empty=self._empty(view))]
            return lines + beside(rows, self._pane(view, width - left, room + 1), left)
        pane = self._pane_height(room) if has_pane else 1
        rows = table.draw(width, room - pane, (0, top), focused=not self._bar, empty=self._empty(view))
        return [*lines, self._filter_line(width), *rows, *self._pane(view, width, pane)]

    def _pane_height(self, room: int) -> int:
        """It takes what a short list leaves."""
        usual = min(max(room // 2, 5), 16)
        if self._bar:
            return usual
        return room - 4 if self._zoomed else max(usual, room - max(self.lists.findings.total, 3) - 1)

    def _heading(self, view: ReconciliationView, width: int, height: int) -> list[Text]:
        warning = indented(filter(None, [cards.warning_of(view)]))
        if height >= cards.TALL:
            return [line(" ", self.switcher(width)), *cards.card(self.shell, view, width), *warning]
        verdict, keys = cards.verdict_of(self.shell, view), cards.keys_of(view)
        counts = as_many_as_fit(cards.counts_of(view.summary) if view.summary else [], width - keys.cell_len - 4)
        news = cards.changes_of(self.shell, view)
        return [
            rule(self.switcher(width - verdict.cell_len - 8), verdict, width),
            spread(line(" ", keys), counts, width - 1),
            *indented([line(news, "  ", hint("w", Press.changes))] if news else []),
            *warning,
        ]

    def _filter_line(self, width: int) -> Text:
        listed, listing, table = self.lists.listed, self.lists.listing, self.lists.findings
        parts = [plain(Card.marked(len(table.marked)), f"bold {WARN}")] if table.marked else []
        if listed and not self.lists.problem:
            count = listed.rows.total - listed.accepted
            are_findings = all(each.kind in FINDINGS for each in listed.rows.rows)
            parts.append(line((f"{count:,}", "bold"), ((Card.open if are_findings else Card.lines)(), QUIET)))
            parts += [sums([each], style="bold") for each in largest_first(listed.money)]
            parts += [plain(Card.accepted(listed.accepted), QUIET)] if listed.accepted else []
        typed = plain(self._bar.field.text if self._bar else listing.filter)
        totals = as_many_as_fit(parts, max(width - max(typed.cell_len, 12) - 8, width // 3))
        if self._bar:
            typed = self._bar.field.draw(width - totals.cell_len - 6, True)[0]
        return spread(line(" ", ("/ ", f"bold {ACCENT}"), typed or (Card.no_filter(), QUIET)), totals, width - 1)

    def _empty(self, view: ReconciliationView) -> Message:
        if self.lists.problem or not view.summary:
            return self.lists.problem or Empty.findings_to_come()
        return Empty.nothing_fits() if self.lists.listing.filter else Empty.findings()

    def _pane(self, view: ReconciliationView, width: int, height: int) -> list[Text]:
        if self._bar:
            offers = self._bar.offers(width - 2, 2)
            lines = [*offers, *[Text()] * (2 - len(offers)), *rendered(list(syntax())[1:], width - 2)]
            return filled([rule(Text(), Text(), width), *indented(lines)], height)
        if self.lists.listing.group_by:
            more = plain(Card.largest_groups(len(self.lists.tiers.tiers)), WARN) if self.lists.tiers.more else Text()
            return [rule(more, self.lists.groups.place, width)]
        if not (selected := self.lists.findings.under_cursor):
            return []
        actions = Actions(self.shell, view.status.name, self.lists).keys()
        keys = {key.names: key for key in actions if key.applies and key.hinted}
        allowed = [keys[name] for name in remedies_of(selected) if name in keys]
        remedies = Text("  ").join(key.hint for key in allowed if not (key.writes and self.shell.read_only))
        return self._detail.draw(view.status.name, selected, remedies, self.lists.findings.place, width, height)

    def more_help(self) -> Iterator[RenderableType]:
        yield from ("", *syntax(), "", plain(Guide.marks(), QUIET))

    def keys(self) -> Iterator[Key]:
        if self._bar:
            yield Key("enter", Press.apply, partial(self._finish_typing, self._bar))
            yield from self._bar.keys()
            yield Key("escape", Press.cancel, partial(self._cancel_typing, self._bar))
            return
        name, view, table = self.subject, self._view, self.lists.findings
        is_ready, is_grouped = bool(view and view.summary), bool(self.lists.listing.group_by)
        label = Press.its_rows if is_grouped else Press.story
        yield Key("enter", label, self._open_row, Does.open_finding, self.lists.table.selected is not None)
        yield Key("/,f", Press.filter, self._start_typing, Does.filter, is_ready)
        yield Key("g", Press.group, self._group, Does.group, is_ready)
        yield Key("s", Press.sort, self._sort, Does.sort, is_ready)
        yield Key("S", Press.sort, self._reverse, applies=is_ready and not is_grouped, hinted=False)
        yield from Actions(self.shell, name, self.lists).keys() if name and is_ready else ()
        can_mark = bool(not is_grouped and table.selected and table.selected.kind in FINDINGS)
        yield Key(" ", Press.mark, table.mark, Does.mark, can_mark)
        yield Key("*", Press.mark_all, self._mark_all, applies=can_mark)
        yield Key("c", Press.columns, self._choose_column, Does.columns, is_ready and not is_grouped)
        yield Key("w", Press.changes, self._show_changes, Does.changes, is_ready)
        yield Key("b", Press.bridge, partial(self.shell.go_to, Place(Tab.BRIDGE, name)), Does.bridge, is_ready)
        yield Key("tab", Press.zoom, self._zoom, Does.zoom, not is_grouped)
        yield Key("escape", Press.back, self._back, Does.back_in_list, hinted=self._can_go_back)
        yield from super().keys()

    @property
    def _can_go_back(self) -> bool:
        table = self.lists.findings
        return bool(table.marked or table.all_marked or self._earlier or self.lists.listing.filter)

    async def _show(self, listing: Listing) -> None:
        self.lists.show(listing)
        await self.reload()

    def _remember(self) -> None:
        table = self.lists.table
        self._earlier.append((self.lists.listing, None if table.selected is None else table.id_of(table.selected)))

    def _back(self) -> Flow | None:
        table = self.lists.findings
        if table.marked or table.all_marked:
            table.unmark()
            return None
        if self._earlier:
            self.lists.show(*self._earlier.pop())
            return self.reload()
        leaves = self._sent_here or not self.lists.listing.filter
        if self.lists.listing.filter:
            self.lists.show(Listing(sort=self.lists.listing.sort))
        return self.shell.go_back() if leaves else self.reload()

    def _open_row(self) -> Flow | None:
        listing, tier, row = self.lists.listing, self.lists.groups.selected, self.lists.findings.selected
        if listing.group_by and tier:
            self._remember()
            return self._show(Listing(f"{listing.filter} {term(listing.group_by, tier.value)}".strip(), listing.sort))
        return finding.open_story(self.shell, self.subject, row.key) if self.subject and row and row.key else None

    def _mark_all(self) -> None:
        table = self.lists.findings
        table.marked, table.all_marked = {}, not table.all_marked

    def _zoom(self) -> None:
        self._zoomed = not self._zoomed

    async def _pick(self, heading: Message, own: Sequence[str], ticked: Sequence[str] = ()) -> str | None:
        """One of the findings' own columns, or a field of their rows."""
        fields = await self.shell.call(ListFields(self.shell.among(self.subject or "", self.lists.choice)))
        names = list(dict.fromkeys([*own, *self.lists.fields, *fields]))
        rows = [
            ["✓" if name in ticked else "", title_of(name), ("" if name in own else Ask.a_field(), QUIET)]
            for name in names
        ]
        place = await self.shell.ask(Pick(heading, rows))
        return None if place is None else names[place]

    async def _group(self) -> None:
        if by := await self._pick(Ask.group_by(), _GROUPED_BY):
            if not self.lists.listing.group_by:
                self._remember()
            self.lists.groups.clear()
            await self._show(replace(self.lists.listing, group_by=by))

    async def _sort(self) -> None:
        listing = self.lists.listing
        if listing.group_by:
            following = {"amount": "findings", "findings": "value", "value": "amount"}
            await self._show(replace(listing, group_sort=following[listing.group_sort]))
        elif by := await self._pick(
            Ask.sort_by(), [name for name in TITLES if name != "day"], [listing.sort.removeprefix("-")]
        ):
            await self._show(replace(listing, sort=f"-{by}" if by == listing.sort else by))

    def _reverse(self) -> Flow:
        sort = self.lists.listing.sort
        return self._show(replace(self.lists.listing, sort=sort[1:] if sort.startswith("-") else f"-{sort}"))

    async def _choose_column(self) -> None:
        fields = self.lists.fields
        if name := await self._pick(Ask.show_or_hide(), (), fields):
            fields[:] = [each for each in fields if each != name] if name in fields else [*fields, name]
            await self.reload()

    async def _show_changes(self) -> None:
        name, view = self.subject or "", self._view
        page = changes.ChangesPage(self.shell, name, self.shell.since.get(name, self.shell.overview.now))
        await page.table.reload()
        answer = await self.shell.ask(page)
        if answer == changes.LIST_NEW:
            self._remember()
            await self._show(Listing("is:new"))
        elif answer == changes.SEEN and view and view.summary:
            self.shell.since[name] = to_ms(view.summary.as_of)
            await self.shell.update()

    @property
    def is_typing(self) -> bool:
        return bool(self._bar)

    def _start_typing(self) -> None:
        self._remember()
        self._bar = FilterBar(
            self.shell, self.subject or "", self.lists.listing.filter, self._past_filters, self._filter
        )

    async def _filter(self, text: str) -> None:
        await self._show(replace(self.lists.listing, filter=text))

    def take(self, key: str) -> bool:
        return bool(self._bar and self._bar.take(key))

    def paste(self, text: str) -> None:
        if self._bar:
            self._bar.paste(text)

    def _cancel_typing(self, bar: FilterBar) -> Flow:
        bar.stop_following()
        self._bar = None
        self.lists.show(*self._earlier.pop())
        return self.reload()

    async def _finish_typing(self, bar: FilterBar) -> None:
        bar.stop_following()
        await self._filter(text := bar.whole)
        if self.lists.problem or self._bar is not bar:
            return
        if not self.lists.table.total and re.fullmatch(r"[^\s:：=<>]+", text):  # perhaps a key that is no finding
            await self._cancel_typing(bar)
            await finding.search(self.shell, text)
            return
        self._bar = None
        self._past_filters = [each for each in self._past_filters if each != text] + ([text] if text else [])
        if self._earlier[-1][0] == self.lists.listing:
            self._earlier.pop()
        self.follow_cursor()
