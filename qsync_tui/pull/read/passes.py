"""One pass: page after page through one request, until a page brings nothing new."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from qsync_tui.basics import limits
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.reply_claims import Count
from qsync_tui.connectors.source import Page, Paging, Position
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import SECOND
from qsync_tui.pull.read.pages import Disbelieved, Reader, Row

_PAST_THE_END = (404, 416)
_PERHAPS_PAST_THE_END = (400, 422)
_NO_CURSOR = ("0", "-1", "False")  # what some servers give in place of null
_STALE_PAGES = 3  # in a row, behind a cursor that keeps moving
PAGES_TURN, FIRST_PAGE = "pages turn", "first page"  # lessons

Served = tuple[Page, list[Row]]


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

    @property
    def served(self) -> int:
        return len(self.times)

    @property
    def total(self) -> int | None:
        return self.totals[-1] if self.totals else None

    @property
    def reuses_keys(self) -> bool:
        return len(set(self.keys)) < len(self.keys) - max(self.keys.count(None) - 1, 0)

    def served_in(self, span: Span) -> int:
        start, end = span
        return self.served - len([time for time in self.times if time is not None and not start <= time < end])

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

    def identities(self, rows: Sequence[Row]) -> list[int]:
        """Each row's number, the same in every pass. Sets of numbers compare much quicker than sets of keys."""
        number = self._numbers.setdefault
        plain = list(map(number, [(row.key or bytes(row.raw), row.time) for row in rows], self._unused))
        if not self.by_content:
            return plain
        return [
            number((each, bytes(row.raw)), next(self._unused)) if each in self.by_content else each
            for each, row in zip(plain, rows, strict=True)
        ]

    def add(self, identities: Sequence[int], rows: Sequence[Row], repeated: bool) -> None:
        held = self.rows
        if held.keys().isdisjoint(identities) and not repeated:
            held.update(zip(identities, rows, strict=True))
            return
        for identity, row in zip(identities, rows, strict=True):
            if (old := held.setdefault(identity, row)).raw != row.raw:
                held[identity] = row
                self.differing.add(identity)
        groups: dict[int, list[Row]] = {}
        for identity, old in zip(identities, rows, strict=True) if repeated else ():
            groups.setdefault(identity, []).append(old)
        self.copies |= {
            each: group for each, group in groups.items() if len(group) >= max(len(self.copies.get(each, ())), 2)
        }

    def kept(self, proven: set[int] | None) -> list[Row]:
        rows = self.rows
        if proven and len(proven) < len(rows):  # a version seen only before the row changed is not a second row
            keys = {rows[identity].key for identity in proven} - {None}
            rows = {identity: row for identity, row in rows.items() if identity in proven or row.key not in keys}
        if not self.copies:
            return list(rows.values())
        return [copy for identity, row in rows.items() for copy in self.copies.get(identity, [row])]


class Pager:
    """Fills in a pass, which keeps what was seen if a page fails. A short page or a reached total ends nothing."""

    def __init__(self, reader: Reader, haul: Haul, result: Pass) -> None:
        self._reader, self._haul, self._result = reader, haul, result
        self._follows = reader.listing.paging is Paging.CURSOR
        self._first: set[int] = set()
        self._previous: set[int] = set()
        self._previous_raws: Sequence[object] = ()
        self._cursors: set[str] = set()  # all that were asked with
        self._empty = self._stale = 0  # the latest pages, while they have no rows, or only rows that came before

    async def first_page(self) -> Served:
        self._reader.ledger.passes += 1
        return await self._page_or_end(Position(self._result.size))

    async def read(self, on_page: Callable[[Pass], None], first: Served | None = None) -> None:
        """`first` is what `first_page` gave, if that has been asked already."""
        reader, result = self._reader, self._result
        page, rows = first or await self.first_page()
        result.counts, result.can_page = page.counts, reader.listing.names_pages or page.next is not None
        position, most = Position(result.size), reader.reading.stager.strategy.paging.max_pages
        while True:
            fresh = self._note_rows(page, rows)
            self._note_claims(page, position)
            on_page(result)
            if self._ends(page, position, fresh):
                return
            if len(result.lengths) > most or self._empty > limits.EMPTY_PAGES:
                result.hit_max_pages = True
                return
            # A server may cap the size and still offset by the size asked for, so go on at the size it served.
            capped = position.index == 0 and reader.listing.paging is Paging.PAGE and reader.listing.resizable
            size = min(position.size, len(rows)) if capped else position.size
            position = Position(
                size, position.index + 1, position.offset + len(rows), page.next if self._follows else None
            )
            page, rows = await self._page_or_end(position)

    def _ends(self, page: Page, position: Position, fresh: bool) -> bool:
        result = self._result
        self._cursors.add(repr(position.next))
        if self._follows and page.next is not None and not fresh:  # a server that filters after paging, or overlaps
            self._empty, self._stale = self._empty + (not page.raws), self._stale + bool(page.raws)
            if repr(page.next) not in self._cursors and page.has_more is not False and self._stale <= _STALE_PAGES:
                return False
        elif fresh and not (self._follows and page.next is None):
            self._empty = self._stale = 0
            return False
        leads_nowhere = self._follows and page.next is not None and str(position.next) not in _NO_CURSOR
        stuck = leads_nowhere and bool(result.echo) and result.total != result.served and len(result.lengths) == 1
        result.more_at_the_end = bool(page.has_more) or stuck or self._stale > _STALE_PAGES
        return True

    async def _page_or_end(self, position: Position) -> Served:
        """Some servers answer a page past the end with an error. The counts and the confirming read still apply."""
        reader, result = self._reader, self._result
        counted = result.total is not None and result.served >= result.total
        may_be_past_the_end = position.index > 0 and position.next is None
        try:
            return await reader.page(result.asked, position)
        except Disbelieved:
            if may_be_past_the_end and counted:
                return Page(), []
        except CallFailed as failure:
            ends = _PAST_THE_END + (_PERHAPS_PAST_THE_END if counted else ())
            if not (may_be_past_the_end and failure.status in ends):
                raise
            reader.reading.source.traffic.errors -= 1
            return Page(), []
        await reader.reading.clock.sleep(SECOND)  # it may be an error that passes
        return await reader.page(result.asked, position)

    def _note_rows(self, page: Page, rows: list[Row]) -> bool:
        """Returns whether any is new to this pass."""
        result, identities = self._result, self._haul.identities(rows)
        distinct = set(identities)
        fresh = len(distinct - result.identities)
        self._haul.add(identities, rows, len(distinct) < len(identities))
        # After a short first page, part of it coming again shows only that the server's pages overlap.
        only_page = len(result.lengths) == 1 and result.served < result.size and not fresh
        # Behind a cursor, other content under the same keys may be a second row.
        differs = self._follows and distinct == self._previous and page.raws != self._previous_raws
        self._previous_raws = page.raws or self._previous_raws
        if (
            distinct
            and (only_page or distinct in (self._first, self._previous))
            and not (differs and result.lengths[1:])
        ):
            result.echo = len(identities)
        elif rows:
            self._reader.ledger.lines[-1].repeats = len(identities) - fresh
            result.repeats_across_pages += len(distinct) - fresh
            result.identities |= distinct
            result.order += identities
            result.keys += [row.key for row in rows]
            result.times += [row.time for row in rows]
            result.lengths.append(len(rows))
            result.more_after_last_rows = bool(page.has_more)
        if fresh == len(distinct) and result.lengths[len(rows) > 0 :]:
            self._reader.reading.learned.add(PAGES_TURN)
        self._first, self._previous = self._first or distinct, distinct or self._previous
        return fresh > 0

    def _note_claims(self, page: Page, position: Position) -> None:
        result = self._result
        before = result.served - len(page.raws)
        if self._follows and page.total and result.totals[:1] == [page.total + before]:  # it counts what is left
            result.totals.append(result.totals[0])
        # Many servers count only for the first page, or give 0 past the end.
        elif page.total or (page.total == 0 and position.index == 0):
            result.totals.append(page.total)
        if page.pages is not None and (page.raws or position.index == 0) and not result.echo:
            result.pages_claimed = page.pages
