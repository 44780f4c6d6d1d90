"""Reading one window: every `for_each` part and the deletions, with what the ledger says of it."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Iterator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from math import ceil
from operator import attrgetter
from typing import Any

from qsync_tui.api.kinds import Status, WindowKind
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.row_batch import RowBatch
from qsync_tui.connectors.source import Paging, Position, Saved
from qsync_tui.grammars.spans import Span
from qsync_tui.pull.plan.windows import Window
from qsync_tui.pull.read.pages import Disbelieved, Ledger, PageLine, Reader, Reading
from qsync_tui.pull.read.passes import Pass
from qsync_tui.pull.read.proof import Proof
from qsync_tui.pull.read.served_rows import Row, Rows
from qsync_tui.pull.read.setting_tests import contradiction
from qsync_tui.pull.stage.batches import Batch
from qsync_tui.pull.stage.packed_rows import PackedRows
from qsync_tui.pull.stage.spool import Spool
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.pull_sentences import Gap


@dataclass
class WindowRead:
    window: Window
    started: int
    status: Status = Status.COMPLETE
    reason: Message | None = None
    doubt: Doubt | None = None
    notes: dict[Message, None] = field(default_factory=dict)
    spool: Spool | None = None
    removed: list[Batch] = field(default_factory=list)  # what the `deletions` request listed
    parents: list[str] = field(default_factory=list)  # those whose details were read whole
    served_parts: set[int] = field(default_factory=set)
    first_passes: list[Pass] = field(default_factory=list)
    lines: list[PageLine] = field(default_factory=list)
    passes: int = 0
    expected_rows: int | None = None
    received_rows: int = 0
    expected_pages: int | None = None
    received_pages: int = 0
    latest: int | None = None  # of a read without times, which timed ones confirm from its latest row
    server_time: int | None = None
    saved: Saved | None = None
    inputs: str | None = None
    learned: frozenset[str] = frozenset()
    premises: frozenset[str] = frozenset()

    @property
    def is_whole(self) -> bool:
        return self.status in (Status.COMPLETE, Status.OPEN)

    @property
    def rows_short(self) -> int:
        return (self.expected_rows or 0) - self.received_rows


@dataclass(frozen=True)
class _Part:
    index: int
    variables: dict[str, Any]
    parent: str | None = None
    deletions: bool = False

    def named(self, said: Message) -> Message:
        label = ", ".join([*map(str, self.variables.values()), *(["deletions"] if self.deletions else [])])
        return General.labelled(label, said) if label else said


def asked_for(reading: Reading, window: Window) -> Span | None:
    return None if window.kind in (WindowKind.WHOLE, WindowKind.DETAILS) else reading.calendar.widened(window.span)


class WindowReader:
    def __init__(self, reading: Reading, window: Window, spool: Spool, *, may_be_cut: bool = False) -> None:
        self._reading = reading
        self._window = window
        self._spool = spool
        self._may_be_cut = may_be_cut
        self._strategy = reading.stager.strategy
        self._asked = asked_for(reading, window)
        self._ledger = Ledger()
        status = Status.OPEN if window.kind in (WindowKind.OPEN, WindowKind.BEYOND) else Status.COMPLETE
        self._result = WindowRead(window, reading.clock.now(), status, spool=spool, lines=self._ledger.lines)
        self._short: set[str | None] = set()  # the parents whose details weren't read whole

    async def read(self) -> WindowRead:
        """Raises `Oversized`, if it may be cut."""
        result = self._result
        for part in self._parts():
            await self._read_part(part)
        result.parents = [parent.value for parent in self._window.parents if parent.value not in self._short]
        result.passes = self._ledger.passes
        result.server_time = self._ledger.server_time
        result.learned = frozenset(self._reading.learned)
        result.premises = frozenset(self._ledger.premises)
        return result

    async def _read_part(self, part: _Part) -> None:
        listing = self._reading.source.listing(part.variables, deletions=part.deletions)
        is_stream = listing.paging is Paging.STREAM
        # The deletions are another listing, in another order. What they teach would be wrong for the rows.
        reading = replace(self._reading, learned=set(self._reading.learned)) if part.deletions else self._reading
        reader = Reader(reading, listing, part.variables, self._ledger, part.index)
        try:
            await (self._stream(reader, part) if is_stream else self._prove(reader, part))
        except Disbelieved as disbelieved:
            self._falls_short(part, Status.GAP, disbelieved.doubt)
        except CallFailed as failure:
            page = self._ledger.lines[-1].page
            self._falls_short(part, Status.FAILED, Gap.on_page(page, failure.said) if page > 1 else failure.said)
            if is_stream and not part.parent:
                self._result.spool = None  # half a stream may show a state that the system never had

    def _parts(self) -> Iterator[_Part]:
        strategy = self._strategy
        name = strategy.parent and strategy.parent[0]
        parents: list[tuple[str | None, dict[str, Any]]] = [(None, {})]
        if name:
            parents = [(each.value, {name: each.as_sent}) for each in self._window.parents if each.digest]
        for parent, given in parents:
            for index, variables in enumerate(strategy.parts):
                yield _Part(index, variables | given, parent)
                if strategy.deletions and self._window.covers:
                    yield _Part(index, variables | given, parent, deletions=True)

    def _falls_short(self, part: _Part, status: Status, why: Message | Doubt) -> None:
        result = self._result
        self._short.add(part.parent)
        if result.status not in (Status.FAILED, status):
            result.status = status
            result.doubt = why if isinstance(why, Doubt) else None
            result.reason = part.named(why.asked_of(self._reading.name) if isinstance(why, Doubt) else why)

    async def _stream(self, reader: Reader, part: _Part) -> None:
        result, position = self._result, Position(0)
        self._ledger.passes += 1
        async with aclosing(reader.listing):
            page, _ = await reader.page(self._asked, position)
            while page.next:
                position = Position(0, position.index + 1)
                batch = Batch(RowBatch.of(page.raws), len(self._ledger.lines), part.variables, part.index, part.parent)
                result.received_rows += len(page.raws)
                result.served_parts.add(part.index)
                self._reading.progress.rows += len(page.raws)
                # Both finish before either's error goes on: the spool must not be closed under its thread.
                both = await asyncio.gather(
                    reader.page(self._asked, position), self._stage(batch), return_exceptions=True
                )
                if isinstance(both[0], BaseException) or both[1]:
                    raise next(each for each in both if isinstance(each, BaseException))
                page = both[0][0]
        result.notes |= dict.fromkeys(page.notes)
        result.saved = page.saved
        result.expected_rows = result.received_rows
        why = page.shortfall
        if why and not (isinstance(why, Doubt) and (why.code, why.facts) in self._reading.settled):
            self._falls_short(part, Status.GAP, why)
        result.expected_pages = result.received_pages = result.received_pages + 1

    async def _stage(self, batch: Batch) -> None:
        if batch.rows:
            self._spool.add(batch)
        if self._spool.is_worth_framing:
            await _to_its_end(asyncio.to_thread(Spool.frame_together, [self._spool]))

    async def _prove(self, reader: Reader, part: _Part) -> None:
        proof = Proof(reader, self._strategy.verify == "counts", self._may_be_cut and not self._ledger.lines)
        try:
            await proof.establish(self._asked, self._asked or self._splits_within())
            # Deletions are filtered by when they happened, and what lies beyond the history proves nothing.
            tested = not part.deletions and self._window.kind is not WindowKind.BEYOND
            if why := (await contradiction(proof) if tested else None) or proof.gap:
                self._falls_short(part, Status.GAP, why)
        except CallFailed:
            await self._keep(proof, part, proof.kept(is_proven=False))
            raise
        await self._keep(proof, part, proof.kept(is_proven=not why))

    def _splits_within(self) -> Span | None:
        window = self._strategy.window
        limited = not window or window.max_span or window.max_age or not self._strategy.time
        return None if limited else self._reading.calendar.widened(Span(0, self._reading.clock.now()))

    async def _keep(self, proof: Proof, part: _Part, rows: Rows) -> None:
        result = self._result
        result.notes |= proof.notes
        contested = _contested(rows) if proof.may_reuse_keys else []
        fields = dict(zip(self._reading.stager.plain_names, rows.fields, strict=False))  # no rows have no columns
        batch = Batch(PackedRows.of(rows.raws, fields), rows.pages, part.variables, part.index, part.parent, contested)
        if part.deletions:
            result.removed += [batch] if rows else []
            return
        self._reading.progress.rows += len(rows)
        result.served_parts |= {part.index} if rows else set()
        _count(result, proof.first, len(rows))
        if self._asked is None and self._strategy.window and not self._splits_within():
            result.latest = max(filter(None, [result.latest, *rows.times]), default=None)
        await self._stage(batch)


async def _to_its_end(work: Awaitable[None]) -> None:
    """Even if the job is cancelled meanwhile, since the spool's cursor must not be closed under its thread."""
    task = asyncio.ensure_future(work)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


def _contested(rows: Rows) -> list[int]:
    """A key that came again on a later page, with another time, may have moved during the read."""
    last = _last_of_repeated_keys(rows)
    if not last:
        return []
    return [
        index
        for index, row in enumerate(rows)
        if (later := last.get(row.key)) and row.page < later.page and row.time != later.time
    ]


def _last_of_repeated_keys(rows: Rows) -> dict[str | None, Row]:
    keys = rows.keys
    if len(set(keys)) == len(keys):
        return {}
    counts = Counter(keys)
    again = [row for row in rows if row.key is not None and counts[row.key] > 1]
    return {row.key: row for row in sorted(again, key=attrgetter("page"))}


def _count(result: WindowRead, first: Pass, received: int) -> None:
    result.first_passes.append(first)
    result.received_rows += received
    size = max(first.lengths) if len(first.lengths) > 1 else max([first.size, *first.lengths])
    expected = first.totals[0] if first.totals else None
    whole = expected is None or received >= expected
    result.received_pages += ceil(received / size) if whole else min(received // size, len(first.lengths))
    if expected is not None:
        result.expected_rows = (result.expected_rows or 0) + expected
    if (pages := first.pages_claimed if expected is None else ceil(expected / size)) is not None:
        result.expected_pages = (result.expected_pages or 0) + pages
