"""One pass: page after page through one request, until a page brings nothing new."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from qsync_tui.connectors.call import CallFailed
from qsync_tui.pull.listing import Listing, Page, Position
from qsync_tui.pull.rows import Row
from qsync_tui.spans import Span

_EMPTY_PAGES_BEHIND_A_CURSOR = 10  # a server that filters after paging can give a few
_PAST_THE_END = (404, 416)
_PERHAPS_PAST_THE_END = (400, 422)


@dataclass
class Pass:
    asked: Span | None
    size: int
    identities: set[Hashable] = field(default_factory=set)
    times: list[int | None] = field(default_factory=list)  # of every row served
    lengths: list[int] = field(default_factory=list)  # of the pages that had rows
    totals: list[int] = field(default_factory=list)
    repeats: list[Row] = field(default_factory=list)  # rows whose key the pass had already served
    repeats_across_pages: int = 0
    echo: int = 0  # the length of a page that came a second time
    pages_claimed: int | None = None
    more_after_last_rows: bool = False
    more_at_the_end: bool = False
    hit_max_pages: bool = False

    @property
    def served(self) -> int:
        return len(self.times)

    @property
    def total(self) -> int | None:
        return self.totals[-1] if self.totals else None


class Haul:
    """Every row that a window's passes served, once each. Only a repeat inside one page makes a second row."""

    def __init__(self, twins: bool) -> None:
        self.rows: dict[Hashable, Row] = {}
        self.copies: dict[Hashable, list[Row]] = {}
        self._twins = twins

    def identities(self, rows: Sequence[Row]) -> list[Hashable]:
        if self._twins:
            return [(row.key, bytes(row.raw) if row.key is None or row.time is None else row.time) for row in rows]
        return [row.key or bytes(row.raw) for row in rows]

    def add(self, identities: Sequence[Hashable], rows: Sequence[Row], repeated: bool) -> None:
        held = self.rows
        if held.keys().isdisjoint(identities) and not repeated:
            held.update(zip(identities, rows, strict=True))
            return
        for identity, row in zip(identities, rows, strict=True):
            if (old := held.get(identity)) is None or old.raw != row.raw:
                held[identity] = row
        if repeated:
            groups: dict[Hashable, list[Row]] = {}
            for identity, row in zip(identities, rows, strict=True):
                groups.setdefault(identity, []).append(row)
            for identity, group in groups.items():
                if len(group) >= len(self.copies.get(identity, ())) and len(group) > 1:
                    self.copies[identity] = group

    def kept(self, proven: set[Hashable] | None) -> list[Row]:
        rows = self.rows
        if self._twins and proven:  # a version seen only before the row changed is not a second row
            keys = {rows[identity].key for identity in proven}
            rows = {identity: row for identity, row in rows.items() if identity in proven or row.key not in keys}
        if not self.copies:
            return list(rows.values())
        return [copy for identity, row in rows.items() for copy in self.copies.get(identity, [row])]


async def read_pass(listing: Listing, haul: Haul, result: Pass, on_page: Callable[[Pass], None]) -> None:
    """Fills in `result`, which keeps what was seen if a page fails. A short page or a reached total ends nothing."""
    listing.reading.passes += 1
    position, first, previous, empty = Position(result.size), set[Hashable](), set[Hashable](), 0
    while True:
        page = await _page_or_end(listing, result, position)
        identities = haul.identities(page.rows)
        distinct = set(identities)
        fresh = distinct - result.identities
        haul.add(identities, page.rows, len(distinct) < len(identities))
        # After a short first page, part of it coming again shows only that the server's pages overlap.
        only_page = len(result.lengths) == 1 and result.served < result.size and not fresh
        if distinct and (only_page or distinct in (first, previous)):
            result.echo = len(identities)
        else:
            _note_rows(result, page, identities, len(fresh), listing)
        _note_claims(result, page, position)
        on_page(result)

        follows = listing.style in ("cursor", "link")
        empty = 0 if page.rows else empty + 1
        waiting = follows and 0 < empty <= _EMPTY_PAGES_BEHIND_A_CURSOR and page.next != position.next
        if listing.style == "single" or (follows and page.next is None) or not (fresh or waiting):
            stuck = follows and page.next is not None and bool(result.echo) and result.total != result.served
            result.more_at_the_end = bool(page.has_more) or (stuck and len(result.lengths) == 1)
            return
        if len(result.lengths) > listing.paging.max_pages:
            result.hit_max_pages = True
            return
        first, previous = first or distinct, distinct or previous
        # A server may cap the size and still offset by the size asked for, so go on at the size it served.
        capped = position.index == 0 and listing.style == "page" and listing.resizable
        size = min(position.size, len(page.rows)) if capped else position.size
        position = Position(size, position.index + 1, position.offset + len(page.rows), page.next if follows else None)


async def _page_or_end(listing: Listing, result: Pass, position: Position) -> Page:
    """Some servers answer a page past the end with an error. The counts and the confirming read still apply."""
    try:
        return await listing.page(result.asked, position)
    except CallFailed as failure:
        counted = result.total is not None and result.served >= result.total
        if (
            position.index
            and position.next is None
            and failure.status in _PAST_THE_END + (_PERHAPS_PAST_THE_END if counted else ())
        ):
            listing.reading.session.traffic.errors -= 1
            return Page()
        raise


def _note_rows(result: Pass, page: Page, identities: list[Hashable], fresh: int, listing: Listing) -> None:
    if fresh < len(identities):
        listing.reading.lines[-1].repeats = len(identities) - fresh
        result.repeats_across_pages += len(result.identities.intersection(identities))
        seen: Counter[Hashable] = Counter()
        for identity, row in zip(identities, page.rows, strict=True):
            seen[identity] += 1
            if row.key is not None and (seen[identity] > 1 or identity in result.identities):
                result.repeats.append(row)
    if page.rows:
        result.identities.update(identities)
        result.times += [row.time for row in page.rows]
        result.lengths.append(len(page.rows))
        result.more_after_last_rows = bool(page.has_more)


def _note_claims(result: Pass, page: Page, position: Position) -> None:
    # Many servers count only for the first page, or give 0 past the end.
    if page.total or (page.total == 0 and position.index == 0):
        result.totals.append(page.total)
    if page.pages is not None and (page.rows or position.index == 0) and not result.echo:
        result.pages_claimed = page.pages
