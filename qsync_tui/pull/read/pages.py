"""Asking a listing for one page, and writing that page's line for the ledger."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from qsync_tui.api.kinds import DoubtCode
from qsync_tui.api.protocol import Progress
from qsync_tui.basics.clock import Clock
from qsync_tui.basics.digests import digest
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.source import Listing, Page, Paging, Position, Source
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.read import lessons
from qsync_tui.pull.read.served_rows import Rows
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.pull_sentences import Gap

WALKS_TO_TRY = 3
REFUSALS = (Fault.REFUSED, Fault.UNCLEAR, Fault.UNUSABLE)  # how a server may say that it takes no such request
_ROUNDS = 3  # of the same error, between good replies, before it is taken for the server's answer to such a page


class Disbelieved(CallFailed):
    """A reply without rows that isn't like the good ones. It may be the system's own way of saying "no rows"."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(Fault.REFUSED, doubt.said)
        self.doubt = doubt


class PageLine(msgspec.Struct):
    sequence: int
    pass_: int
    page: int
    asked_from: int | None
    asked_to: int | None
    size: int
    request: str = ""
    status: int | None = None
    served: int | None = None
    total: int | None = None
    repeats: int = 0
    milliseconds: int = 0
    said: Message | None = None


@dataclass
class Reading:
    """What all the windows of one run share."""

    name: str
    source: Source
    stager: Stager
    calendar: Calendar
    clock: Clock
    progress: Progress
    scope: str = ""
    learned: set[str] = field(default_factory=set)  # which settings the replies have borne out, in any run
    settled: set[tuple[DoubtCode, str]] = field(default_factory=set)  # by the operator's word
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # one window at a time tests a setting
    tried: set[str] = field(default_factory=set)  # tests that needn't be made again in this run
    nothing_before: dict[int, Span] = field(default_factory=dict)  # by part: where the page before the first is empty
    with_rows: dict[int, Span] = field(default_factory=dict)  # by part: the first window that had only its own rows
    longest_page: int = 1
    lanes_taken: int = 0  # reads that are under way, each with one request at a time
    walks_to_try: int = WALKS_TO_TRY  # each that gives up takes one away, and one that succeeds restores them

    def doubt(self, code: DoubtCode, said: Message, *facts: str) -> Doubt | None:
        """None where the operator's word has settled it."""
        doubt = Doubt(code, " ".join([self.scope, *facts]), said)
        return None if (code, doubt.facts) in self.settled else doubt


@dataclass
class Ledger:
    """What one window's reads leave behind."""

    lines: list[PageLine] = field(default_factory=list)
    passes: int = 0
    server_time: int | None = None  # when the first of them was answered
    premises: set[str] = field(default_factory=set)  # what a later lesson could overturn


@dataclass
class Reader:
    reading: Reading
    listing: Listing
    variables: Mapping[str, Any]
    ledger: Ledger = field(default_factory=Ledger)
    part: int = 0
    stray_list: str | None = None
    had_full_page: bool = False

    @property
    def size(self) -> int:
        return self.reading.stager.strategy.paging.size

    async def page(self, asked: Span | None, position: Position, *, may_fail: bool = False) -> tuple[Page, Rows]:
        """A stream's rows need no proving, so they aren't taken apart here."""
        reading, ledger = self.reading, self.ledger
        start, end = asked or (None, None)
        line = PageLine(len(ledger.lines) + 1, ledger.passes, position.index + 1, start, end, position.size)
        ledger.lines.append(line)
        began = reading.clock.monotonic()
        try:
            line.request = self.listing.describe(asked, position)
            page = await self.listing.page(asked, position, may_fail=may_fail)
            self._heed_shape(page)
        except CallFailed as failure:
            line.status = failure.status
            line.said = failure.said
            raise
        finally:
            line.milliseconds = reading.clock.monotonic() - began
        line.status = page.status
        line.served = len(page.raws)
        line.total = page.total
        reading.progress.pages += 1
        ledger.server_time = ledger.server_time or page.server_time
        self.stray_list = self.stray_list or page.stray_list
        if not page.raws or self.listing.paging is Paging.STREAM:
            return page, Rows()
        reading.learned.update(f"{setting}={self.listing.paths[setting]}" for setting in page.present)
        reading.longest_page = max(reading.longest_page, len(page.raws))
        served = len(page.raws)
        self.had_full_page |= served >= position.size >= self.size if self.listing.resizable else served == self.size
        keys, times, fields = reading.stager.identify(page.array, self.variables)
        return page, Rows(keys, times, list(page.raws), [line.sequence] * served, fields)

    async def page_unless_refused(
        self, asked: Span | None, position: Position, good: Span | None
    ) -> tuple[Page, Rows] | None:
        """None where the server takes no such request. A passing error is no answer, so `good` is asked between."""
        errors: list[str] = []
        for _ in range(3 * _ROUNDS):
            try:
                return await self.page(asked, position, may_fail=True)
            except CallFailed as failure:
                if failure.fault not in REFUSALS:
                    raise
                last = failure
                errors.append(failure.message[:12])
            if (last.status or 500) < 500 or errors[-_ROUNDS:] == errors[-1:] * _ROUNDS:
                return None
            await self.page(good, Position(self.size))
        raise last

    def _heed_shape(self, page: Page) -> None:
        reading, shape = self.reading, page.shape
        if shape is None:
            return
        if page.raws:
            lessons.learn_codes(reading.learned, shape)
        elif not lessons.believes_empty(reading.learned, self.ledger.premises, shape):
            said = Gap.reply_differs(shape)
            # The word on one code, or on one message where there is no code, covers no other.
            facts = digest(shape.codes or shape.message)
            if doubt := reading.doubt(DoubtCode.REPLY_DIFFERS, said, facts):
                raise Disbelieved(doubt)
