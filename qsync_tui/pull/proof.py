"""Reading one listing of one window until it is proven complete, or healing runs out."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from qsync_tui.pull import judge
from qsync_tui.pull.listing import Listing, Position
from qsync_tui.pull.passes import Haul, Pass, read_pass
from qsync_tui.spans import Span
from qsync_tui.text import counted
from qsync_tui.times import HOUR, MINUTE

ROWS_AT_ONCE = 20_000  # a larger window is cut up first, so that memory stays flat
_BASE_REQUESTS, _REQUESTS_PER_PAGE, _MOST_REQUESTS = 200, 40, 20_000
_MORE_THAN_CHURN = 5  # rows; fewer may simply have been deleted during the read
_REREADS = 2  # with the first, three passes at most over a range that can't be split


class Oversized(Exception):
    def __init__(self, total: int) -> None:
        self.total = total


class _Exhausted(Exception):
    pass


@dataclass
class Proof:
    listing: Listing
    haul: Haul
    trust_counts: bool = False
    may_be_cut: bool = False  # the caller would rather hear `Oversized` than get a huge window
    first: Pass = field(init=False)
    gap: str | None = None
    notes: dict[str, None] = field(default_factory=dict)
    proven: set[Hashable] = field(default_factory=set)
    _requests: int = 0
    _longest_page: int = 1
    _splits: int = 0
    _shown: float = 0

    async def establish(self, asked: Span | None, splits_within: Span | None) -> None:
        """`asked` is None for a read without times, which can still be split if `splits_within` is given."""
        self.first = Pass(asked, self.listing.paging.size)
        try:
            await self._read(self.first)
            unproven = [(self.first, splits_within)]
            while unproven:
                unproven += await self._settle(*unproven.pop())
        except _Exhausted as exhausted:
            self.gap = str(exhausted)
        finally:
            self.listing.reading.progress.partial -= self._shown
        if self._splits:
            self._note(f"split into {self._splits + 1} parts")
        lost = len(self.haul.rows) - len(self.proven)
        if not self.gap and lost >= _MORE_THAN_CHURN and judge.mostly_vanished(len(self.haul.rows), lost):
            self.gap = f"{counted(lost, 'row')} came once but not in narrower reads; check paging.first"

    async def _settle(self, read: Pass, span: Span | None) -> list[tuple[Pass, Span | None]]:
        """Proves `read`, or returns the reads that have to be proven in its place."""
        doubt, calendar = judge.doubt(read), self.listing.reading.calendar
        times = _times_within(read, span) if span else []
        worth_splitting = span and len(read.identities) > (0 if doubt else 1)
        cut = calendar.halves(span, times) if span and worth_splitting else None
        # A server that ignores the page number could be hiding a cap behind a total that lags.
        if judge.proves_itself(read, self.trust_counts) and not (read.echo and cut):
            if not judge.proves_itself(read, trust_counts=False):
                self._note("counts only, with no confirming read")
            self.proven |= read.identities
            return []
        if doubt and read is self.first:
            self._note(doubt)
        if cut is None:
            beyond = await self._beyond(read, span, times) if span and times and not calendar.has_end else []
            return beyond + await self._reread(read, None if worth_splitting else span)

        # The first half would have the same page edges as the whole, which matters if one of them looked odd.
        size = self._other_sizes(read)[0] if not judge.even(read) else self.listing.paging.size
        halves = [await self._read(Pass(half, size)) for half in cut]
        if judge.halves_confirm(read, halves):
            self.proven |= read.identities
            return []
        if self._filter_is_ignored(read, halves, times):
            return await self._reread(read, None)
        if not judge.found_again(read, halves):
            self._splits += 1
            if not doubt and read is self.first:
                self._note("the confirming read found other rows")
        return [(half, half.asked) for half in reversed(halves)]

    async def _beyond(self, read: Pass, span: Span, times: list[int]) -> list[tuple[Pass, Span | None]]:
        """A request that says only "since" can't be halved, but it can start later, past a limit on deep paging."""
        later = self.listing.reading.calendar.widened(Span(times[-1], span.end))._replace(end=span.end)
        if later.start <= span.start:
            return []
        tail = await self._read(Pass(later, self.listing.paging.size))
        return [] if tail.identities <= read.identities else [(tail, later)]

    async def _reread(self, read: Pass, span: Span | None) -> list[tuple[Pass, Span | None]]:
        """Confirms with other page sizes. `span` is given where it could be split, had it more rows."""
        reads = [read]
        for size in self._other_sizes(read):
            again = await self._read(Pass(read.asked, size))
            if span and len(again.identities) > 1:
                return [(again, span)]
            fits_a_page = judge.proves_itself(read, trust_counts=False) and again.identities <= read.identities
            if fits_a_page or any(judge.reread_confirms(earlier, again) for earlier in reads):
                self.proven |= read.identities if fits_a_page else again.identities
                if judge.doubt(read):
                    self._note(f"reread at {size}")
                return []
            reads.append(again)
        reason = next(filter(None, map(judge.doubt, reversed(reads))), "each read gave other rows")
        self.gap = self.gap or (f"{reason} in a stretch too short to split" if read is not self.first else reason)
        return []

    def _other_sizes(self, read: Pass) -> list[int]:
        paging = self.listing.paging
        if not self.listing.resizable or (read.served <= 1 and not judge.doubt(read)):
            return [paging.size] * _REREADS
        if paging.max_size and len(read.lengths) == 1 and 0 < read.echo < read.served < read.size:
            # One page, short of a known cap, from a server whose pages overlap: smaller ones could only repeat rows.
            return [max(read.size - less, read.served + 1) for less in range(1, _REREADS + 1)]
        served = min(max(read.lengths, default=read.size), read.size)
        sizes = [max(served - less, 1) for less in range(1, _REREADS + 1)]
        if judge.doubt(read) and paging.max_size and paging.max_size > paging.size:
            return [paging.max_size, paging.max_size - 1]  # one large page has no edges to lose rows at
        return sizes

    def _filter_is_ignored(self, read: Pass, halves: list[Pass], times: list[int]) -> bool:
        """Whether narrower requests bring the same rows, so that splitting further would learn nothing."""
        unnarrowed = [half for half in halves if half.identities >= read.identities]
        strays = [bool(self._strays(half)) for half in unnarrowed]
        if len(unnarrowed) == len(halves):
            return not times or any(strays)
        return any(strays) and judge.found_again(read, halves)

    def _strays(self, read: Pass) -> list[int]:
        if not read.asked:
            return []
        start, end = read.asked.start, self.listing.reading.calendar.after(read.asked.end)
        return [time for time in read.times if time is not None and not start <= time < end]

    async def check_zone(self) -> None:
        """Rows that fit the request only when shifted by hours mean that the edge of the window was never read."""
        asked, calendar = self.first.asked, self.listing.reading.calendar
        if self.gap or not (asked and calendar.wall_clock and calendar.tick <= MINUTE):
            return
        if len(self._strays(self.first)) <= 1:
            return
        times = [time for time in self.first.times if time is not None]
        if hours := hours_off(Span(min(times), max(times)), asked):
            # A filter that is only coarse still brings a row when asked for that row's own time.
            page = await self.listing.page(calendar.widened(Span(times[0], times[0] + 1)), Position(self.first.size))
            if times[0] not in (row.time for row in page.rows):
                self.gap = f"the rows are about {abs(hours)} h outside the window; check the connection's timezone"

    async def _read(self, read: Pass) -> Pass:
        pages = len(self.haul.rows) // self._longest_page
        if self._requests > min(_BASE_REQUESTS + _REQUESTS_PER_PAGE * pages, _MOST_REQUESTS + 2 * pages):
            reason = judge.doubt(self.first) or self.gap or "each read gave other rows"
            raise _Exhausted(f"{reason}; healing stopped after {self._requests} requests")
        await read_pass(self.listing, self.haul, read, self._on_page)
        if read.hit_max_pages:
            raise _Exhausted(f"stopped at paging.max_pages ({self.listing.paging.max_pages}); raise it, or lower step")
        if read is self.first and len(read.lengths) > 1 and (size := max(read.lengths)) < read.size:
            self._note(f"asked for {read.size}, the server gave {size}; reread at {size}")
        elif read is self.first and not judge.even(read):
            self._note("a short page came before the last")
        return read

    def _on_page(self, read: Pass) -> None:
        self._requests += 1
        self._longest_page = max([self._longest_page, *read.lengths[-1:]])
        if self.may_be_cut and self._requests == 1 and (read.total or 0) > ROWS_AT_ONCE:
            raise Oversized(read.total or 0)
        if total := self.first.total:
            expected = (1 if self.trust_counts else 2) * (total / self._longest_page + 2)
            shown = min(self._requests / expected, 0.95)
            self.listing.reading.progress.partial += shown - self._shown
            self._shown = shown

    def _note(self, note: str) -> None:
        self.notes[note] = None


def _times_within(read: Pass, span: Span) -> list[int]:
    """Sorted; none if most rows lie outside, as then `time` isn't what the server filters on."""
    start, end = span
    times = sorted([time for time in read.times if time is not None and start <= time <= end])
    return times if len(times) * 2 > read.served else []


def hours_off(rows: Span, asked: Span) -> int:
    """The fewest whole hours by which `asked` must move to hold the rows; 0 if none do, or none are needed."""
    shifts = sorted(range(-14, 15), key=abs)
    fitting = (
        n for n in shifts if asked.start + n * HOUR - MINUTE <= rows.start <= rows.end <= asked.end + n * HOUR + MINUTE
    )
    return next(fitting, 0)
