"""Reading and committing the windows of one run, several at a time."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from qsync_tui.api.kinds import RunStatus, Status, WindowKind
from qsync_tui.api.protocol import Progress
from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.source import Position
from qsync_tui.context import Context
from qsync_tui.grammars.spans import Span, merged
from qsync_tui.grammars.times import HOUR, SECOND, show_duration
from qsync_tui.pull.commit_queue import CommitQueue
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.plan.windows import Order, Planner, Window, halved
from qsync_tui.pull.read.pages import Reader, Reading
from qsync_tui.pull.read.proof import ROWS_AT_ONCE, Oversized
from qsync_tui.pull.read.window import WindowRead, WindowReader, asked_for
from qsync_tui.pull.stage.commit import commit_windows
from qsync_tui.pull.stage.row_frames import Framer
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.pull.stage.spool import Spool
from qsync_tui.pull.stage.window_commit import WindowCommit
from qsync_tui.pull.state import balance_gaps, load_state, scope_of
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.pull_sentences import Gap

_CLOCK_JITTER = 2 * SECOND  # a `Date` header has whole seconds
_BETWEEN_LOOKS = 0.1  # seconds, at whether a commit is due
_WINDOWS_IN_MEMORY = 4  # two files are often read at once, and DuckDB has its own share


@dataclass
class Outcome:
    strategy: str
    started: int
    windows: dict[Span, WindowCommit] = field(default_factory=dict)  # the last read of each stretch of the history
    others: list[WindowCommit] = field(default_factory=list)  # reads that leave the coverage alone
    counts: Counter[str] = field(default_factory=Counter)
    breaks: list[Stretch] = field(default_factory=list)  # in the running balance of all the strategy's rows
    deferred: bool = False
    requests: int = 0
    server_time: int | None = None
    stopped_at_its_clock: bool = False  # the system refused times that this machine's clock had reached
    unread_before: Doubt | None = None  # why the time before the history couldn't be read, where that was asked for
    unread_ahead: Doubt | None = None  # why the time after now couldn't be read, where that was asked for

    @property
    def shortfalls(self) -> list[WindowRead]:
        return [done.read for done in self.windows.values() if not (done.read.is_whole or done.accepted)]

    @property
    def gaps(self) -> list[Stretch]:
        reads = [Stretch(*read.window.span, read.status, read.reason) for read in self.shortfalls]
        return sorted([*reads, *self.breaks], key=lambda gap: gap.span)

    @property
    def questions(self) -> list[Doubt]:
        return [doubt for doubt in (self.unread_before, self.unread_ahead) if doubt]

    @property
    def proven(self) -> list[Span]:
        """The time that this very run read whole."""
        short = [span for span, done in self.windows.items() if not done.read.is_whole]
        return [
            part
            for span in merged(span for span, done in self.windows.items() if done.read.is_whole)
            for part in span.without(short)
        ]

    @property
    def status(self) -> RunStatus:
        statuses = {gap.status for gap in self.gaps}
        if self.deferred:
            return RunStatus.DEFERRED
        if not statuses:
            return RunStatus.COMPLETE
        return RunStatus.FAILED if Status.FAILED in statuses else RunStatus.GAP

    def add(self, done: WindowCommit) -> None:
        read = done.read
        if read.window.covers:
            self.windows[read.window.span] = done
        else:
            self.others.append(done)
        self.counts.update(done.counts, received=read.received_rows)
        self.server_time = self.server_time or read.server_time


def coverage_of(context: Context, name: str) -> Coverage:
    with context.database.read() as cursor:
        return load_state(cursor, context.config, name).coverage


def planner_of(context: Context, name: str) -> Planner:
    strategy = context.config.strategy(name)
    calendar = Calendar.of(strategy, context.config.zone_of(name))
    return Planner(strategy.window, calendar, coverage_of(context, name), context.clock.now())


def plan(context: Context, name: str, order: Order) -> list[Window]:
    planner = planner_of(context, name)
    if order.gaps_only and not context.scheduled:
        with context.database.read() as cursor:
            breaks = [gap.span for gap in balance_gaps(cursor, context.config, name) if gap.status is Status.GAP]
        planner = replace(planner, breaks=breaks)
    if order.widest and planner.settings:
        with context.database.read() as cursor:
            rows = cursor.number("records.count", strategy=name, start=0, end=planner.now)
        # As wide as the vendor allows, but for about as many rows as fit in memory at once.
        planner = planner.in_steps_of((planner.now - planner.coverage.origin) * ROWS_AT_ONCE // (2 * rows + 1))
    return planner.plan(order, back_off=context.scheduled and not order.lookback)


class _Task(NamedTuple):
    window: Window
    may_be_cut: bool


async def _stop(running: set[asyncio.Task[list[Window]]], commits: CommitQueue) -> None:
    for task in running:
        task.cancel()
    try:
        await asyncio.gather(*running, return_exceptions=True)
    finally:
        await commits.finish()


class Runner:
    def __init__(self, context: Context, name: str, run: int, progress: Progress) -> None:
        self.context = context
        self.name = name
        self._run = run
        config = context.config
        strategy = config.strategy(name)
        self.strategy = strategy
        calendar = Calendar.of(strategy, config.zone_of(name))
        source = context.source(name)
        self.reading = Reading(
            name, source, Stager(config, name), calendar, context.clock, progress, scope_of(config, name)
        )
        self.outcome = Outcome(name, context.clock.now())
        self.inputs: str | None = None
        self._pause = strategy.window.pause if strategy.window else 0
        # Half again as many as may send at once, so that a wide connection stays busy while some wait for a commit.
        self._readers = 1 if self._pause else source.concurrency * 3 // 2
        self._room = config.settings.memory_bytes // _WINDOWS_IN_MEMORY
        self._framer = Framer(self.reading.stager)
        self.windows_beyond = 0  # how many more may be read outside the history
        self.few_are_deletions: set[Span] = set()  # windows that have lost a few rows while others keep theirs
        self._unread_beyond: Message | None = None

    async def reread(self, spans: Iterable[Span], *, unsettled: bool = False, widest: bool = False) -> None:
        if spans := merged(spans):
            order = Order(spans, unsettled=unsettled, widest=widest)
            await self.read_all(await asyncio.to_thread(plan, self.context, self.name, order))

    async def read_beyond(self, windows: list[Window]) -> Message | None:
        """The nearest to now first, until one falls short. Returns why it did."""
        traffic, self._unread_beyond = self.reading.source.traffic, None
        errors = traffic.errors
        await self.read_all(self._nearest_first(windows)[: max(self.windows_beyond, 0) + 1])
        traffic.errors = errors
        return self._unread_beyond

    def _nearest_first(self, windows: list[Window]) -> list[Window]:
        return sorted(windows, key=lambda window: abs(window.span.start - self.outcome.started))

    async def read_all(self, windows: list[Window]) -> None:
        """They have all been committed when this returns."""
        self.reading.progress.total += len(windows)
        queue = deque(_Task(window, may_be_cut=True) for window in windows)
        running: set[asyncio.Task[list[Window]]] = set()
        commits = CommitQueue(self._commit_all)
        try:
            while queue or running:
                while queue and len(running) < self._readers:
                    running.add(asyncio.create_task(self._read(queue.popleft(), commits)))
                finished, _ = await asyncio.wait(running, timeout=_BETWEEN_LOOKS, return_when=asyncio.FIRST_COMPLETED)
                for task in finished:
                    self._queue_pieces(task.result(), queue)
                    running.remove(task)
                commits.start_if_due()
                if finished and self._must_pause_before(queue):
                    await commits.finish()
                    await self.context.clock.sleep(self._pause)
        finally:
            await _stop(running, commits)

    def _queue_pieces(self, pieces: list[Window], queue: deque[_Task]) -> None:
        """`pieces` take the place of a window that has just been tried. With none, it has been read."""
        queue.extendleft(_Task(piece, may_be_cut=False) for piece in reversed(pieces))
        if pieces:
            self.reading.progress.total += len(pieces) - 1
        else:
            self.reading.progress.done += 1

    def _must_pause_before(self, queue: deque[_Task]) -> bool:
        return bool(self._pause and queue) and queue[0].window.span.end < self.outcome.started - HOUR

    async def _read(self, task: _Task, commits: CommitQueue) -> list[Window]:
        """Returns the pieces to read in its place, if the window is too large to hold or too wide for the system."""
        context, window = self.context, task.window
        span = Span(0, 0) if window.parents else Span(window.span.start, max(window.span.end, 1))
        async with AsyncExitStack() as held:
            await held.enter_async_context(context.turns.reading(self.name, span))
            if window.kind is WindowKind.BEYOND and not self._may_read_beyond():
                return []
            seen = context.database.writer.last_id
            spool = Spool(context.database, self._framer, window.span, asked_for(self.reading, window), self._room)
            held.enter_context(spool.closing())
            revisions = self._framer.day_order.revisions
            try:
                read = await self._read_into(spool, window, task.may_be_cut)
            except Oversized as oversized:
                return await self._carve(window, oversized.total)
            if self._framer.day_order.revisions != revisions:  # its later rows showed how to read its first dates
                return [window]
            if pieces := self._pieces_to_try(read):
                return pieces
            if self._is_still_to_come(read):
                return []
            await commits.add(self._to_commit(read, seen), held)
        return []

    def _pieces_to_try(self, read: WindowRead) -> list[Window]:
        """There are none where the read stands, whole or not."""
        if read.is_whole:
            return []
        pieces = self._up_to_its_clock(read) or self._narrower(read.window, read)
        if not pieces and read.window.kind is WindowKind.BEYOND:
            self._unread_beyond = self._unread_beyond or read.reason
        return pieces

    async def _read_into(self, spool: Spool, window: Window, may_be_cut: bool) -> WindowRead:
        now = self.context.clock.now()
        if window.kind is WindowKind.EXPIRED:
            limit = show_duration((self.strategy.window and self.strategy.window.max_age) or 0)
            return WindowRead(window, now, Status.EXPIRED, Gap.expired(limit))
        may_be_cut = may_be_cut and halved(window, self.reading.calendar) is not None
        try:
            read = await WindowReader(self.reading, window, spool, may_be_cut=may_be_cut).read()
        except UsageError as error:  # what was staged is no longer known to be the file
            await self.commit(WindowRead(window, now, Status.FAILED, error.said))
            raise
        read.inputs = self.inputs if read.is_whole and window.covers else None
        return read

    def _may_read_beyond(self) -> bool:
        self.windows_beyond -= 1
        if self.windows_beyond < 0:
            self._unread_beyond = self._unread_beyond or Gap.too_many_spans()
        return self._unread_beyond is None

    def _is_still_to_come(self, read: WindowRead) -> bool:
        """For the system, that is. This run has read up to its clock, so the rest is left to the next and is no gap."""
        its_time = self.reading.source.traffic.server_time
        if not (self.outcome.stopped_at_its_clock and its_time and read.window.covers):
            return False
        return read.status is Status.FAILED and self._reachable(read.window, its_time).empty

    def _reachable(self, window: Window, its_time: int) -> Span:
        calendar = self.reading.calendar
        return Span(window.span.start, calendar.before(calendar.floor(its_time)))

    def _up_to_its_clock(self, read: WindowRead) -> list[Window]:
        """A system whose clock is slow takes this machine's present for the future, which it may refuse."""
        window, calendar, its_time = read.window, self.reading.calendar, self.reading.source.traffic.server_time
        is_timed = window.kind in (WindowKind.TIMED, WindowKind.OPEN) and calendar.has_end and not calendar.periodic
        if not (is_timed and its_time and read.status is Status.FAILED and its_time + _CLOCK_JITTER < window.span.end):
            return []
        reachable = self._reachable(window, its_time)
        if reachable.empty:
            return []
        self.outcome.stopped_at_its_clock = True
        return [replace(window, span=reachable)]

    def _narrower(self, window: Window, read: WindowRead) -> list[Window]:
        """A system may have a limit on spans that the config doesn't know of."""
        settings, (start, end) = self.strategy.window, window.span
        if not (window.is_wide and settings and end - start > settings.step + 2 * HOUR) or read.doubt:
            return []
        halves = halved(window, self.reading.calendar) or ()
        pieces = [piece for half in halves for piece in halved(half, self.reading.calendar) or [half]]
        return self._nearest_first(pieces) if window.kind is WindowKind.BEYOND else pieces

    async def commit(self, read: WindowRead) -> None:
        """A verdict that came with no rows."""
        commits = CommitQueue(self._commit_all)
        await commits.add(self._to_commit(read, seen=0), AsyncExitStack())
        await commits.finish()

    def _to_commit(self, read: WindowRead, seen: int) -> WindowCommit:
        return WindowCommit(read, seen, is_believed=not read.window.span.without(self.few_are_deletions))

    async def _commit_all(self, windows: list[WindowCommit]) -> None:
        committed: list[WindowCommit] = []

        def commit() -> None:
            for group in commit_windows(self.context, self.name, self._run, windows):
                committed.extend(group)

        try:
            async with self.context.turns.commits:
                await asyncio.to_thread(commit)
        finally:
            for done in committed:
                self.outcome.add(done)

    async def _carve(self, window: Window, total: int) -> list[Window]:
        halves = halved(window, self.reading.calendar)
        if not halves or total <= ROWS_AT_ONCE:
            return [window]
        totals = [await self._total_of(half) for half in halves]
        if min(totals) >= total:  # the total ignores the times
            return [window]
        return [piece for half, n in zip(halves, totals, strict=True) for piece in await self._carve(half, n)]

    def reader(self, part: int = 0) -> Reader:
        """For a single page, outside any window."""
        variables = self.strategy.parts[part]
        return Reader(self.reading, self.reading.source.listing(variables), variables, part=part)

    async def _total_of(self, window: Window) -> int:
        try:
            page, _ = await self.reader().page(asked_for(self.reading, window), Position(self.strategy.paging.size))
        except CallFailed:
            return 0  # reading the window will meet the failure again, and record it
        return page.total or 0
