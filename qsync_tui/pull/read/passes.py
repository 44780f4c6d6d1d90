"""One pass: page after page through one request, until a page brings nothing new.

With pages of three:

    page   rows     total   the pass
    1      A B C    5       goes on
    2      D E      5       goes on: a short page may be a server's hiccup, and its total may lag
    3      D E      5       ends. This server gives its last page again, which is an `echo` and counts for nothing

A `Pass` holds only the evidence, which `pass_rules.py` judges. The rows of all a window's passes are in its `Haul`.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from qsync_tui.basics import limits
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.reply_claims import Count
from qsync_tui.connectors.source import Page, Paging, Position
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import SECOND
from qsync_tui.pull.read.pages import Disbelieved, Reader
from qsync_tui.pull.read.served_rows import Row, Rows

_PAST_THE_END = (404, 416)
_PERHAPS_PAST_THE_END = (400, 422)
_NO_CURSOR = ("0", "-1", "False")  # what some servers give in place of null
_STALE_PAGES = 3  # in a row, behind a cursor that keeps moving
PAGES_TURN, FIRST_PAGE = "pages turn", "first page"  # lessons

Served = tuple[Page, Rows]


@dataclass
class Pass:
    asked: Span | None
    size: int
    identities: set[int] = field(default_factory=set)
    keys: list[str | None] = field(default_factory=list)  # of every row served
    times: list[int | None] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)  # of the pages that had rows
    totals: list[int] = field(default_factory=list)
    repeats_across_pages: int = 0
    echo: int = 0  # the length of a page that came a second time
    pages_claimed: int | None = None
    more_after_last_rows: bool = False
    more_at_the_end: bool = False
    hit_max_pages: bool = False
    order: list[int] = field(default_factory=list)  # of every row served, by its identity
    counts: Sequence[Count] = ()  # those on the first page that no setting names
    can_page: bool = True
    unmet: Count | None = None  # one of them that is believed, and says that there are more
    at_limit: bool = False  # it ends where the server has cut another read short

    def add(self, rows: Rows, identities: list[int]) -> None:
        """A page's."""
        self.identities.update(identities)
        self.order += identities
        self.keys += rows.keys
        self.times += rows.times
        self.lengths.append(len(rows))

    @property
    def served(self) -> int:
        return len(self.times)

    @property
    def total(self) -> int | None:
        return self.totals[-1] if self.totals else None

    # What follows is asked only of a pass that has ended.

    @cached_property
    def reuses_keys(self) -> bool:
        distinct = len(set(self.keys))
        return distinct < len(self.keys) and distinct < len(self.keys) - max(self.keys.count(None) - 1, 0)

    @cached_property
    def known_times(self) -> list[int]:
        """Sorted."""
        return sorted([time for time in self.times if time is not None])

    @property
    def has_timeless(self) -> bool:
        return len(self.known_times) < self.served

    def served_in(self, span: Span) -> int:
        """A row with no time counts as inside."""
        times = self.known_times
        inside = max(bisect_left(times, span.end) - bisect_left(times, span.start), 0)
        return inside + self.served - len(times)

    def repeated_keys(self, span: Span) -> Iterator[str]:
        seen: set[str] = set()
        for key, time in zip(self.keys, self.times, strict=True) if self.reuses_keys else ():
            if key is not None:
                if key in seen and (time is None or span.holds(time)):
                    yield key
                seen.add(key)


class Haul:
    """Every row that a window's passes served, once. A key is a second row at another time, or in one page."""

    def __init__(self) -> None:
        self.rows: dict[int, Row] = {}
        self.copies: dict[int, list[Row]] = {}
        self.differing: set[int] = set()  # came again with other content
        self.by_content: set[int] = set()  # those that are now told apart by it
        self._numbers: dict[Hashable, int] = {}
        self._unused = count()

    def identities(self, rows: Rows) -> list[int]:
        """Each row's number, the same in every pass. Sets of numbers compare much quicker than sets of keys."""
        number = self._numbers.setdefault
        plain = list(map(number, rows.identities(), self._unused))
        if not self.by_content:
            return plain
        return [
            number((each, bytes(row.raw)), next(self._unused)) if each in self.by_content else each
            for each, row in zip(plain, rows, strict=True)
        ]

    def add(self, identities: Sequence[int], rows: Rows, repeated: bool) -> None:
        """A page's rows. `repeated` says that it has some identity twice."""
        held = self.rows
        if held.keys().isdisjoint(identities) and not repeated:
            held.update(zip(identities, rows, strict=True))
            return
        for identity, row in zip(identities, rows, strict=True):
            if held.setdefault(identity, row).raw != row.raw:
                held[identity] = row
                self.differing.add(identity)
        if repeated:
            self._keep_copies(identities, rows)

    def _keep_copies(self, identities: Sequence[int], rows: Rows) -> None:
        """Rows that are alike within one page are copies. The page that had the most of them is believed."""
        groups: dict[int, list[Row]] = {}
        for identity, row in zip(identities, rows, strict=True):
            groups.setdefault(identity, []).append(row)
        for identity, group in groups.items():
            if len(group) >= max(len(self.copies.get(identity, ())), 2):
                self.copies[identity] = group

    def kept(self, proven: set[int] | None) -> Rows:
        rows = self.rows
        if proven and len(proven) < len(rows):  # a version seen only before the row changed is not a second row
            keys = {rows[identity].key for identity in proven} - {None}
            rows = {identity: row for identity, row in rows.items() if identity in proven or row.key not in keys}
        if not self.copies:
            return Rows.of(rows.values())
        return Rows.of([copy for identity, row in rows.items() for copy in self.copies.get(identity, [row])])


class Pager:
    """Fills in a pass, which keeps what was seen if a page fails. A short page or a reached total ends nothing."""

    def __init__(self, reader: Reader, haul: Haul, result: Pass) -> None:
        self._reader = reader
        self._haul = haul
        self._result = result
        self._follows = reader.listing.paging is Paging.CURSOR
        self._first: set[int] = set()
        self._previous: set[int] = set()
        self._previous_raws: Sequence[object] = ()
        self._cursors: set[str] = set()  # all that were asked with
        self._empty = 0  # pages with no rows, since the last that had a new one
        self._stale = 0  # and pages with only rows that had come before

    async def first_page(self) -> Served:
        self._reader.ledger.passes += 1
        return await self._page_or_end(Position(self._result.size))

    async def read(self, on_page: Callable[[Pass], None], first: Served | None = None) -> None:
        """`first` is what `first_page` gave, if that has been asked already."""
        reader, result = self._reader, self._result
        page, rows = first or await self.first_page()
        result.counts = page.counts
        result.can_page = reader.listing.names_pages or page.next is not None
        position, most = Position(result.size), reader.reading.stager.strategy.paging.max_pages
        while True:
            fresh = self._note_rows(page, rows)
            self._note_total(page, position)
            self._note_page_count(page, position)
            on_page(result)
            if not self._goes_on(page, position, fresh):
                result.more_at_the_end = self._seems_to_have_more(page, position)
                return
            if len(result.lengths) > most or self._empty > limits.EMPTY_PAGES:
                result.hit_max_pages = True
                return
            position = self._after(position, page, len(rows))
            page, rows = await self._page_or_end(position)

    def _after(self, position: Position, page: Page, served: int) -> Position:
        listing = self._reader.listing
        # A server may cap the size and still offset by the size asked for, so go on at the size it served.
        may_be_capped = position.index == 0 and listing.paging is Paging.PAGE and listing.resizable
        size = min(position.size, served) if may_be_capped else position.size
        return Position(size, position.index + 1, position.offset + served, page.next if self._follows else None)

    def _goes_on(self, page: Page, position: Position, fresh: bool) -> bool:
        self._cursors.add(repr(position.next))
        if self._follows and page.next is None:
            return False
        if fresh:
            self._empty = 0
            self._stale = 0
            return True
        if not self._follows:
            return False
        # A cursor is followed past such a page, since a server may filter after paging, or let its pages overlap.
        if page.raws:
            self._stale += 1
        else:
            self._empty += 1
        return repr(page.next) not in self._cursors and page.has_more is not False and self._stale <= _STALE_PAGES

    def _seems_to_have_more(self, last: Page, position: Position) -> bool:
        result = self._result
        if last.has_more or self._stale > _STALE_PAGES:
            return True
        # The cursor was a real one, yet it brought the first page again.
        had_cursor = self._follows and last.next is not None and str(position.next) not in _NO_CURSOR
        return had_cursor and bool(result.echo) and result.total != result.served and len(result.lengths) == 1

    async def _page_or_end(self, position: Position) -> Served:
        """Some servers answer a page past the end with an error. The counts and the confirming read still apply."""
        reader, result = self._reader, self._result
        counted = result.total is not None and result.served >= result.total
        may_be_past_the_end = position.index > 0 and position.next is None
        try:
            return await reader.page(result.asked, position)
        except Disbelieved:
            if may_be_past_the_end and counted:
                return Page(), Rows()
        except CallFailed as failure:
            ends = _PAST_THE_END + (_PERHAPS_PAST_THE_END if counted else ())
            if not (may_be_past_the_end and failure.status in ends):
                raise
            reader.reading.source.traffic.errors -= 1
            return Page(), Rows()
        await reader.reading.clock.sleep(SECOND)  # it may be an error that passes
        return await reader.page(result.asked, position)

    def _note_rows(self, page: Page, rows: Rows) -> bool:
        """Returns whether any is new to this pass."""
        result, identities = self._result, self._haul.identities(rows)
        distinct = set(identities)
        fresh = len(distinct - result.identities)
        self._haul.add(identities, rows, len(distinct) < len(identities))
        if self._is_echo(page, distinct, fresh):
            result.echo = len(identities)
        elif rows:
            self._reader.ledger.lines[-1].repeats = len(identities) - fresh
            result.repeats_across_pages += len(distinct) - fresh
            result.add(rows, identities)
            result.more_after_last_rows = bool(page.has_more)
        earlier_pages = len(result.lengths) - bool(rows)
        if fresh == len(distinct) and earlier_pages > 0:
            self._reader.reading.learned.add(PAGES_TURN)
        self._first = self._first or distinct
        self._previous = distinct or self._previous
        self._previous_raws = page.raws or self._previous_raws
        return fresh > 0

    def _is_echo(self, page: Page, distinct: set[int], fresh: int) -> bool:
        """Whether the server has given an earlier page again, as many do past the end."""
        result = self._result
        if not distinct or self._has_other_content(page, distinct):
            return False
        # After a short first page, part of it coming again shows only that the server's pages overlap.
        overlaps_only_page = len(result.lengths) == 1 and result.served < result.size and not fresh
        return overlaps_only_page or distinct in (self._first, self._previous)

    def _has_other_content(self, page: Page, distinct: set[int]) -> bool:
        """Behind a cursor that has turned a page before, other content under the same keys may be a second row."""
        has_turned = self._follows and len(self._result.lengths) > 1
        return has_turned and distinct == self._previous and page.raws != self._previous_raws

    def _note_total(self, page: Page, position: Position) -> None:
        totals = self._result.totals
        before = self._result.served - len(page.raws)
        if self._follows and page.total and totals[:1] == [page.total + before]:  # it counts what is left
            totals.append(totals[0])
        # Many servers count only for the first page, or give 0 past the end.
        elif page.total or (page.total == 0 and position.index == 0):
            totals.append(page.total)

    def _note_page_count(self, page: Page, position: Position) -> None:
        if page.pages is not None and (page.raws or position.index == 0) and not self._result.echo:
            self._result.pages_claimed = page.pages
