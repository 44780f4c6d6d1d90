"""Reading one listing of one window until it is proven complete, or healing runs out.

A listing that can be walked is proven in one read (see `walk.py`). Any other is read again in a way that puts the edges
of its pages elsewhere. With pages of three, where row D slipped between two pages of the first read:

    read            pages            so
    0:00 to 24:00   A B C | E F      not believed on its own
    0:00 to 12:00   A B C | D        the halves have a row that the whole lacked, so each must be proven in turn
    12:00 to 24:00  E F              one short page that equals its total proves itself
    0:00 to 6:00    A B              these two halves have just the rows of 0:00 to 12:00,
    6:00 to 12:00   C D              which proves it

A range that can't be halved is read again with another page size. `pass_rules.py` says when two reads agree.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from qsync_tui.api.kinds import DoubtCode
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.reply_claims import Count
from qsync_tui.connectors.source import Page
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.read import lessons, pass_rules
from qsync_tui.pull.read.pages import WALKS_TO_TRY, Reader
from qsync_tui.pull.read.passes import FIRST_PAGE, Haul, Pager, Pass, Served
from qsync_tui.pull.read.served_rows import Rows
from qsync_tui.pull.read.walk import Walk, can_walk, in_order
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.pull_sentences import Gap, Note

ROWS_AT_ONCE = 20_000  # a larger window is cut up first, so that memory stays flat
_BASE_REQUESTS, _REQUESTS_PER_PAGE, _MOST_REQUESTS = 200, 40, 20_000
_MORE_THAN_CHURN = 5  # rows; fewer may simply have been deleted during the read
_REREADS = 2  # with the first, three passes at most over a range that can't be split

Unproven = list[tuple[Pass, Span | None]]


class Oversized(Exception):
    def __init__(self, total: int) -> None:
        self.total = total


class _Exhausted(Exception):
    def __init__(self, said: Message) -> None:
        self.said = said


@dataclass
class Proof:
    reader: Reader
    trust_counts: bool = False
    may_be_cut: bool = False  # the caller would rather hear `Oversized` than get a huge window
    haul: Haul = field(default_factory=Haul)
    first: Pass = field(init=False)
    gap: Message | None = None
    notes: dict[Message, None] = field(default_factory=dict)
    proven: set[int] = field(default_factory=set)  # the rows, by identity, of the reads that have been proven
    splits: int = 0
    narrowed: bool = False  # each half brought only its own rows, so the system heeds both times
    unpaged: int = 0  # the rows of a page that came the same whatever page and size were asked for
    count_doubt: Doubt | None = None  # the question to ask, if a count that no setting names stays unmet
    _walked: Rows | None = None  # they came once each, so the haul needn't sort them out
    _requests: int = 0
    _longest_page: int = 1
    _shown: float = 0  # its share in the progress bar
    _is_over: bool = False  # further reads test the settings, and aren't healing

    @property
    def has_rows(self) -> bool:
        return bool(self.haul.rows or self._walked)

    @property
    def rows(self) -> Rows:
        """All that came."""
        return Rows.of(self.haul.rows.values()) if self._walked is None else self._walked

    @property
    def may_reuse_keys(self) -> bool:
        return self._walked is None or self.first.reuses_keys

    def kept(self, *, is_proven: bool) -> Rows:
        if self._walked is not None:
            return self._walked
        return self.haul.kept(self.proven if is_proven else None)

    async def establish(self, asked: Span | None, splits_within: Span | None) -> None:
        """`asked` is None for a read without times, which can still be split if `splits_within` is given."""
        self.first = Pass(asked, self.reader.size)
        reading = self.reader.reading
        reading.lanes_taken += 1
        try:
            await self._prove(splits_within)
        except _Exhausted as exhausted:
            self.gap = exhausted.said
        finally:
            reading.lanes_taken -= 1
            reading.progress.partial -= self._shown
            self._is_over = True
        if self.splits:
            self._note(Note.split(self.splits + 1))
        lost = len(self.haul.rows) - len(self.proven) - len(self.haul.by_content)
        if not self.gap and lost >= _MORE_THAN_CHURN and pass_rules.mostly_vanished(len(self.haul.rows), lost):
            self.gap = Gap.not_in_narrower_reads(lost)

    async def _prove(self, splits_within: Span | None) -> None:
        """In one read where the evidence allows, and otherwise with a confirming one."""
        reader, asked = self.reader, self.first.asked
        page, rows = await Pager(reader, self.haul, self.first).first_page()
        if self.may_be_cut and (page.total or 0) > ROWS_AT_ONCE:
            raise Oversized(page.total or 0)
        if lessons.totals_hold(reader.reading.learned, reader.size) and pass_rules.holds_all(page, reader.size):
            self._take_walked(rows, len(rows))
        elif not (asked and self._may_walk(page, rows)):
            await self._confirm(splits_within, (page, rows))
        elif not await self._walk(asked, page, rows):
            await self._confirm(splits_within, None)  # from a fresh first page: the list may have changed

    async def _confirm(self, splits_within: Span | None, first_page: Served | None) -> None:
        first = await self.read(self.first, first_page)
        if first.asked and not pass_rules.doubt(first) and not in_order([time for time in first.times if time]):
            self.reader.reading.learned.add(lessons.UNORDERED)
        unproven: Unproven = [(first, splits_within)]
        while unproven:
            unproven += await self._settle(*unproven.pop())

    def _may_walk(self, page: Page, rows: Rows) -> bool:
        """A list by id looks to be in order of time until a row is dated back. Once seen, it is never walked again."""
        reading = self.reader.reading
        if self.trust_counts or reading.walks_to_try <= 0 or lessons.UNORDERED in reading.learned:
            return False
        return can_walk(self.reader, page, rows)

    async def _walk(self, asked: Span, page: Page, rows: Rows) -> bool:
        reading, total = self.reader.reading, page.total or 0
        walk = Walk(self.reader, page, rows, lambda pages: self._show(pages * len(rows) / total))
        try:
            walked = await walk.rows(asked)
        except CallFailed:
            for each in walk.pages:
                identities = self.haul.identities(each)
                self.haul.add(identities, each, len(set(identities)) < len(identities))
            raise
        if walked is None:
            reading.walks_to_try -= 1
            return False
        reading.walks_to_try = WALKS_TO_TRY
        reading.learned.add(FIRST_PAGE)  # the totals would not have stepped down by the rows of any other
        if len(rows) == self.reader.size:
            lessons.learn_totals_hold(reading.learned, len(rows))
        self._note(Note.walked())
        self._take_walked(walked, len(rows))
        return True

    def _take_walked(self, rows: Rows, full_page: int) -> None:
        """Records them as the first pass, which is what the ledger counts and the settings are tested by."""
        first = self.first
        first.keys = rows.keys
        first.times = rows.times
        first.totals = [len(rows)]
        first.lengths = [min(full_page, len(rows) - start) for start in range(0, len(rows), full_page or 1)]
        self._walked = rows

    async def _settle(self, read: Pass, span: Span | None) -> Unproven:
        """Proves `read`, or returns the reads that have to be proven in its place."""
        read.at_limit = lessons.is_limit(self.reader.reading.learned, read.served)  # perhaps met since it was read
        times = _times_within(read, span) if span else []
        cut = self._cut_of(read, span, times)
        # A server that ignores the page number could be hiding a cap behind a total that lags.
        if pass_rules.proves_itself(read, self.trust_counts) and not (read.echo and cut):
            if not pass_rules.proves_itself(read, trust_counts=False):
                self._note(Note.counts_only())
            self._take_as_whole(read)
            return []
        if read is self.first:
            self._note(pass_rules.doubt(read))
        if cut:
            return await self._halve(read, cut, times)
        beyond = await self._beyond(read, span, times)
        return beyond + await self._reread(read, None if _is_worth_splitting(read) else span)

    def _cut_of(self, read: Pass, span: Span | None, times: list[int]) -> tuple[Span, Span] | None:
        return self.reader.reading.calendar.halves(span, times) if span and _is_worth_splitting(read) else None

    async def _halve(self, read: Pass, cut: tuple[Span, Span], times: list[int]) -> Unproven:
        # The first half would have the same page edges as the whole, which matters if one of them looked odd.
        size = self.reader.size if pass_rules.even(read) else self._other_sizes(read)[0]
        halves = [await self.read(Pass(half, size)) for half in cut]
        if pass_rules.halves_confirm(read, halves):
            self.proven |= read.identities
            self.narrowed |= not any(map(self.strays, halves))
            return []
        if self._narrowing_is_futile(read, halves, times):
            return await self._reread(read, None)
        await self._look_for_a_limit(read, halves)
        if not pass_rules.found_again(read, halves):
            self.splits += 1
            self._note(Note.other_rows() if read is self.first and not pass_rules.doubt(read) else None)
        return [(half, half.asked) for half in reversed(halves)]

    async def _look_for_a_limit(self, read: Pass, halves: list[Pass]) -> None:
        """A read that looked whole has fewer rows than its halves. If it stops there again, the server cut it short."""
        learned = self.reader.reading.learned
        in_halves = len(halves[0].identities | halves[1].identities)
        if pass_rules.doubt(read) or not 1 < read.served < in_halves or any(map(self.strays, halves)):
            return
        if (await self.read(Pass(read.asked, read.size))).identities == read.identities:
            lessons.learn_limit(learned, read.served)

    def _take_as_whole(self, read: Pass) -> None:
        self.proven |= read.identities
        self.reader.ledger.premises.add(lessons.whole(read.served))

    async def _beyond(self, read: Pass, span: Span | None, times: list[int]) -> Unproven:
        """A request that says only "since" can't be halved, but it can start later, past a limit on deep paging."""
        calendar = self.reader.reading.calendar
        if calendar.has_end or not (span and times):
            return []
        later = calendar.widened(Span(times[-1], span.end))._replace(end=span.end)
        if later.start <= span.start:
            return []
        tail = await self.read(Pass(later, self.reader.size))
        return [] if tail.identities <= read.identities else [(tail, later)]

    async def _reread(self, read: Pass, span: Span | None) -> Unproven:
        """Confirms with other page sizes. `span` is given where it could be split, had it more rows."""
        reads = [read]
        for size in self._other_sizes(read):
            again = await self.read(Pass(read.asked, size))
            if span and len(again.identities) > 1:
                return [(again, span)]
            if self._is_confirmed(reads, again):
                return []
            reads.append(again)
        return await self._give_up(reads)

    def _is_confirmed(self, reads: list[Pass], again: Pass) -> bool:
        read = reads[0]
        fits_a_page = pass_rules.proves_itself(read, trust_counts=False) and again.identities <= read.identities
        if fits_a_page or any(pass_rules.reread_confirms(earlier, again) for earlier in reads):
            self._take_as_whole(read if fits_a_page else again)
            self._note(Note.reread_at(again.size) if pass_rules.doubt(read) else None)
            self.unpaged = max(self.unpaged, pass_rules.unpaged(read, again, self.reader.listing.resizable))
            return True
        if any(pass_rules.only_grew(earlier, again) for earlier in reads):
            self._take_as_whole(again)
            self._note(Note.grew())
            return True
        return False

    async def _give_up(self, reads: list[Pass]) -> Unproven:
        haul, read = self.haul, reads[0]
        if any(each.repeats_across_pages for each in reads) and not haul.differing <= haul.by_content:
            haul.by_content |= haul.differing  # what repeats across pages may be two rows with one key
            return [(await self.read(Pass(read.asked, read.size)), None)]
        reason = next(filter(None, map(pass_rules.doubt, reversed(reads))), Gap.other_rows())
        self.gap = self.gap or (reason if read is self.first else Gap.too_short_to_split(reason))
        return []

    def _other_sizes(self, read: Pass) -> list[int]:
        """The page sizes to read it again with."""
        paging = self.reader.reading.stager.strategy.paging
        if not self.reader.listing.resizable or (read.served <= 1 and not pass_rules.doubt(read)):
            return [paging.size] * _REREADS
        if paging.max_size and _is_one_overlapping_page(read):
            # It is short of a known cap, so nothing was cut off. Smaller pages could only repeat rows.
            return _just_under(read.size, least=read.served + 1)
        if paging.max_size and paging.max_size > paging.size and pass_rules.doubt(read):
            return [paging.max_size, paging.max_size - 1]  # one large page has no edges to lose rows at
        return _just_under(min(max(read.lengths, default=read.size), read.size), least=1)

    def _narrowing_is_futile(self, read: Pass, halves: list[Pass], times: list[int]) -> bool:
        """Whether narrower requests bring the same rows, so that splitting further would learn nothing."""
        if read.unmet and halves[0].identities | halves[1].identities <= read.identities:
            return True  # the count may well be of something else
        unnarrowed = [half for half in halves if half.identities >= read.identities]
        strays = any(self.strays(half) for half in unnarrowed)
        if len(unnarrowed) == len(halves):
            return not times or strays
        return strays and pass_rules.found_again(read, halves)

    @cached_property
    def first_strays(self) -> int:
        return self.strays(self.first)

    def strays(self, read: Pass) -> int:
        """How many rows are dated outside the time asked for."""
        if not read.asked:
            return 0
        return read.served - read.served_in(Span(read.asked.start, self.reader.reading.calendar.after(read.asked.end)))

    async def read(self, read: Pass, first_page: Served | None = None) -> Pass:
        if not self._is_over and self._requests > self._most_requests():
            reason = pass_rules.doubt(self.first) or self.gap or Gap.other_rows()
            raise _Exhausted(Gap.healing_stopped(reason, self._requests))
        await Pager(self.reader, self.haul, read).read(self._on_page, first_page)
        self._heed_counts(read)
        if read.hit_max_pages and not self._is_over:
            raise _Exhausted(Gap.max_pages(self.reader.reading.stager.strategy.paging.max_pages))
        if read is self.first:
            self._note(_about_page_sizes(read))
        return read

    def _most_requests(self) -> int:
        pages = len(self.haul.rows) // self._longest_page
        return min(_BASE_REQUESTS + _REQUESTS_PER_PAGE * pages, _MOST_REQUESTS + 2 * pages)

    def _heed_counts(self, read: Pass) -> None:
        reading, premises = self.reader.reading, self.reader.ledger.premises
        lessons.learn_depth(reading.learned, len(read.identities))
        read.at_limit = lessons.is_limit(reading.learned, read.served)
        echo = read.size if self.reader.listing.resizable else None  # some servers call the page size `count`
        in_doubt = [count for count in read.counts if count.number != echo and self._doubt_of(count, read)]
        read.unmet = lessons.unmet_count(
            reading.learned, premises, in_doubt, read.served, len(read.lengths), can_page=read.can_page
        )
        if read.unmet:
            self.count_doubt = self.count_doubt or self._doubt_of(read.unmet, read)

    def _doubt_of(self, count: Count, read: Pass) -> Doubt | None:
        said = Gap.counts_more(count.path, count.number, read.served)
        return self.reader.reading.doubt(DoubtCode.UNNAMED_COUNT, said, count.path)

    def _on_page(self, read: Pass) -> None:
        self._requests += 1
        self._longest_page = max([self._longest_page, *read.lengths[-1:]])
        if total := self.first.total:
            reads = 1 if self.trust_counts else 2
            self._show(self._requests / (reads * (total / self._longest_page + 2)))

    def _show(self, done: float) -> None:
        if not self._is_over:
            done = min(done, 0.95)
            self.reader.reading.progress.partial += done - self._shown
            self._shown = done

    def _note(self, note: Message | None) -> None:
        if note:
            self.notes[note] = None


def _is_worth_splitting(read: Pass) -> bool:
    """A lone row has no page edge to be lost at, unless something says that there are more."""
    return len(read.identities) > (0 if pass_rules.doubt(read) else 1)


def _is_one_overlapping_page(read: Pass) -> bool:
    """The server gave the end of its one short page again as the next page."""
    return len(read.lengths) == 1 and 0 < read.echo < read.served < read.size


def _just_under(size: int, least: int) -> list[int]:
    return [max(size - less, least) for less in range(1, _REREADS + 1)]


def _about_page_sizes(read: Pass) -> Message | None:
    if len(read.lengths) > 1 and max(read.lengths) < read.size:
        return Note.capped(read.size, max(read.lengths))
    return None if pass_rules.even(read) else Note.short_page()


def _times_within(read: Pass, span: Span) -> list[int]:
    """Sorted; none if most rows lie outside, as then `time` isn't what the server filters on."""
    known = read.known_times
    times = known[bisect_left(known, span.start) : bisect_right(known, span.end)]
    return times if len(times) * 2 > read.served else []
