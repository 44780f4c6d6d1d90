"""Proof in one read, for a listing that has a total, a fine time filter and its rows in order of time.

A walk always asks for the first page, from the last row's time on. With pages of three, and rows at these minutes:

    asked from   total   rows       left behind
    0            6       1  4  7    1  4           6 - 2 is the next total
    7            4       7  8  9    7  8           4 - 2 is the next total
    9            2       9 12       9 12           short, and equal to its total
    0            6       1  4  7                   the first page again, as it was

No row comes from a deep page, so none can shift. A row that lay behind without having been served would make the next
total too small. A new row could hide that, by coming in at that very moment, and a deletion could then put the closing
total right. But a list that isn't truly by time takes new rows at one of its ends, so both ends must be as they were.
Rows that come newest first are walked the other way. On any other evidence the walk gives up, and proves nothing.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice, takewhile
from math import ceil, inf
from typing import cast

from qsync_tui.connectors.source import Page, Paging, Position
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import MINUTE
from qsync_tui.pull.read.pages import Disbelieved, Reader
from qsync_tui.pull.read.served_rows import Rows

_WORTH_SHARING = 12  # pages still to come. Sharing them out costs about one request more


class _Broken(Exception):
    """The replies aren't those of an orderly list that stands still."""


@dataclass(frozen=True)
class _Step:
    asked: Span
    total: int
    rows: Rows
    is_last: bool


def _times(rows: Rows) -> list[int]:
    return cast("list[int]", rows.times)  # a walk takes no page that has a row without one


def _are_alike(page: Rows, again: Rows) -> bool:
    """Rows that share the time at a page's edge may come in any order."""
    within = islice(page.identities(), page.times.index(page.times[-1]))
    return page.times == again.times and set(within) <= set(again.identities())


def _adds_up(total: int, left_behind: int, to_come: int) -> bool:
    return total == left_behind + to_come


def in_order(times: list[int | None]) -> bool:
    known = [time for time in times if time is not None]
    return len(known) == len(times) and known in (sorted(known), sorted(known, reverse=True))


def can_walk(reader: Reader, page: Page, rows: Rows) -> bool:
    """By the first page, so that a listing which can't be walked costs no request."""
    calendar = reader.reading.calendar
    goes_on = (page.total or 0) > len(rows) > 0 or page.total == len(rows) == reader.size
    if calendar.tick > MINUTE or not goes_on or not in_order(rows.times):
        return False
    first, last = calendar.floor(_times(rows)[0]), calendar.floor(_times(rows)[-1])
    return first < last or (first > last and calendar.has_end)


class Walk:
    def __init__(self, reader: Reader, page: Page, rows: Rows, on_page: Callable[[int], None]) -> None:
        """`page` and its `rows` are the first, which `can_walk` has passed. `on_page` hears how many have come."""
        self.pages = [rows]  # all that have come, to be kept if a request fails
        self._reader = reader
        self._calendar = reader.reading.calendar
        self._first = page
        self._on_page = on_page
        self._newest_first = _times(rows)[0] > _times(rows)[-1]
        self._full = len(rows)  # a server may serve fewer than it is asked for
        # Many rows at each instant make short steps. Past this, the confirming read is cheaper.
        most_pages = reader.reading.stager.strategy.paging.max_pages
        self._requests_left = min(2 * ceil((page.total or 0) / self._full) + 2, most_pages)

    async def rows(self, asked: Span) -> Rows | None:
        """Every row of `asked`, or None if that couldn't be shown."""
        try:
            first = self._checked(asked, self._first, self.pages[0])
            ending = await self._last_page(first)
            rows = await self._from(first)
            closing, first_again = await self._reader.page(asked, Position(self._reader.size))
        except (_Broken, Disbelieved):
            return None
        ends_alike = _are_alike(first.rows, first_again) and ending.times == rows.times[len(rows) - len(ending) :]
        return rows if ends_alike and _adds_up(closing.total or 0, len(rows), 0) else None

    async def _last_page(self, first: _Step) -> Rows:
        """How the list ends, before it is walked. It is empty where the server won't say, or new rows come first."""
        index, size = (first.total - 1) // self._full, self._full
        if self._newest_first or not index or self._reader.listing.paging is Paging.CURSOR:
            return Rows()
        served = await self._reader.page_unless_refused(first.asked, Position(size, index, index * size), first.asked)
        if not served:
            return Rows()
        page, rows = served
        if (page.total or 0) > first.total:
            raise _Broken
        is_that_page = len(rows) == first.total - index * size and rows.times != first.rows.times
        return rows if is_that_page else Rows()

    async def _from(self, step: _Step) -> Rows:
        rows = Rows()
        while not step.is_last:
            following = await self._after(step)
            rows.extend(step.rows, but=self._came_again(step, following))
            step = following
        rows.extend(step.rows)
        return rows

    async def _after(self, step: _Step) -> _Step:
        tick = self._calendar.floor(_times(step.rows)[-1])
        around = self._calendar.widened(Span(tick, tick + 1))
        rest = Span(step.asked.start, around.end) if self._newest_first else Span(around.start, step.asked.end)
        rest = rest.within(step.asked)
        if rest == step.asked or rest.empty:
            raise _Broken
        halves = self._halves(step, rest)
        return await (self._walk_both(rest, *halves) if halves else self._ask(rest))

    def _came_again(self, step: _Step, following: _Step) -> list[int]:
        """Their places in `step`. The total must have stepped down by exactly its other rows."""
        rows, times, floor = step.rows, _times(step.rows), self._calendar.floor
        served = Span(*sorted((times[0], times[-1])))
        overlap = len(list(takewhile(self._is_within(served), _times(following.rows))))
        again = set(map(following.rows.identity, range(overlap)))
        near = self._ending_within(following.asked, rows)
        came_again = [place for place in near if rows.identity(place) in again]
        if not _adds_up(step.total, len(rows) - len(came_again), following.total):
            raise _Broken
        # A filter may include its own edge or not, but it can't leave out the last row's time.
        if any(floor(times[place]) == floor(times[-1]) for place in set(near).difference(came_again)):
            raise _Broken
        return came_again

    def _ending_within(self, asked: Span, rows: Rows) -> range:
        """The places of the last rows, as far back as `asked` holds them."""
        count = len(list(takewhile(self._is_within(asked), reversed(_times(rows)))))
        return range(len(rows) - count, len(rows))

    def _is_within(self, asked: Span) -> Callable[[int], bool]:
        """With the tick at its end, which some filters include."""
        end = self._calendar.after(asked.end) if self._calendar.has_end else inf
        return lambda time: asked.start <= time < end

    async def _ask(self, asked: Span) -> _Step:
        self._requests_left -= 1
        if self._requests_left < 0:
            raise _Broken
        page, rows = await self._reader.page(asked, Position(self._reader.size))
        self.pages.append(rows)
        self._on_page(len(self.pages))
        return self._checked(asked, page, rows)

    def _checked(self, asked: Span, page: Page, rows: Rows) -> _Step:
        if page.total is None or len(rows) > page.total or not self._are_as_asked(asked, rows):
            raise _Broken
        is_last = len(rows) == page.total < self._full and not page.has_more
        if not (rows or is_last):
            raise _Broken
        return _Step(asked, page.total, rows, is_last)

    def _are_as_asked(self, asked: Span, rows: Rows) -> bool:
        """Each has a time within `asked`, and they come in the walk's order."""
        times = _times(rows)
        if None in rows.times or times != sorted(times, reverse=self._newest_first):
            return False
        return all(map(self._is_within(asked), times[:1] + times[-1:]))

    def _halves(self, step: _Step, rest: Span) -> tuple[Span, Span] | None:
        """A walk asks for one page at a time. So a long one is cut in two while the connection has room to spare."""
        reading = self._reader.reading
        pages = step.total // len(step.rows) - 1
        if pages < _WORTH_SHARING or reading.lanes_taken >= reading.source.lanes():
            return None
        first, last = _times(step.rows)[0], _times(step.rows)[-1]
        likely_end = min(max(last + (last - first) * pages, rest.start), rest.end)
        return self._calendar.halves(rest, sorted((last, likely_end)))

    async def _walk_both(self, rest: Span, earlier: Span, later: Span) -> _Step:
        """What is left, as one last step: the rows of both halves, with those where they overlap once."""
        reading = self._reader.reading
        halves = (later, earlier) if self._newest_first else (earlier, later)
        reading.lanes_taken += 1
        legs = [asyncio.create_task(self._walk_half(half)) for half in halves]
        try:
            try:
                await asyncio.wait(legs, return_when=asyncio.FIRST_COMPLETED)
            finally:
                reading.lanes_taken -= 1
            near, far = await asyncio.gather(*legs)
        finally:
            for leg in legs:
                leg.cancel()
            await asyncio.gather(*legs, return_exceptions=True)
        overlap = self._ending_within(halves[1], near)
        shared, times = set(map(near.identity, overlap)), {near.times[place] for place in overlap}
        suspects = [place for place, time in enumerate(far.times) if time in times]
        near.extend(far, but=[place for place in suspects if far.identity(place) in shared])
        return _Step(rest, len(near), near, is_last=True)

    async def _walk_half(self, half: Span) -> Rows:
        return await self._from(await self._ask(half))
