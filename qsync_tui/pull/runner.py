"""One run of one strategy: plan the windows, read and commit them, then follow up what they left unsettled."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

from qsync_tui.config.model import Subject
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.session import QuietHours, Session
from qsync_tui.errors import UsageError
from qsync_tui.pull import judge
from qsync_tui.pull.calendar import Calendar
from qsync_tui.pull.commit import Committed, commit_window, vanished_reason
from qsync_tui.pull.context import Context, Progress
from qsync_tui.pull.coverage import Coverage
from qsync_tui.pull.file import read_file_window
from qsync_tui.pull.listing import Listing, Position, Reading
from qsync_tui.pull.planning import Order, Planner, Window, halved
from qsync_tui.pull.proof import ROWS_AT_ONCE, Oversized
from qsync_tui.pull.restage import restage, start_over_if_moved
from qsync_tui.pull.rows import Stager
from qsync_tui.pull.state import load_state, save_state
from qsync_tui.pull.values import save_value_counts
from qsync_tui.pull.window import WindowRead, read_window
from qsync_tui.spans import FOREVER, Span, merged
from qsync_tui.store.runs import Run
from qsync_tui.times import HOUR, iso, show_duration

_TALLIES = ("received", "new", "changed", "unchanged", "deleted", "late", "lacking")
_SMALL_WINDOW = ROWS_AT_ONCE // 4


@dataclass
class Pulled:
    strategy: str
    started: int
    windows: dict[Span, Committed] = field(default_factory=dict)  # the last read of each
    counts: Counter[str] = field(default_factory=Counter)
    deferred: bool = False

    @property
    def shortfalls(self) -> list[WindowRead]:
        return [done.read for done in self.windows.values() if not (done.whole_read or done.accepted)]

    @property
    def proven(self) -> list[Span]:
        """The time that this very run read whole."""
        whole = merged(span for span, done in self.windows.items() if done.whole_read)
        short = [span for span, done in self.windows.items() if not done.whole_read]
        return [part for span in whole for part in span.without(short)]

    @property
    def status(self) -> str:
        statuses = {read.status for read in self.shortfalls}
        return "deferred" if self.deferred else "failed" if "failed" in statuses else "gap" if statuses else "complete"


def plan(context: Context, name: str, order: Order) -> list[Window]:
    strategy = context.config.strategy(name)
    calendar = Calendar.of(strategy, context.config.zone_of(name))
    planner = Planner(strategy.window, calendar, coverage_of(context, name), context.clock.now())
    return planner.plan(order, back_off=context.scheduled and not order.lookback)


def coverage_of(context: Context, name: str) -> Coverage:
    with context.database.read() as cursor:
        return load_state(cursor, context.config, name).coverage


async def pull(context: Context, name: str, order: Order) -> Pulled:
    progress = context.progress[name] = Progress()
    # Two catch-ups would read the same windows. A rerun names its own, and needn't queue behind a backfill.
    turn = nullcontext() if order.spans else context.turns.locks["catch up", name]
    async with turn, context.run(Subject("strategy", name), order.trigger) as run:
        return await _Runner(context, name, run, progress).pull(order)


def session_for(context: Context, name: str) -> Session | None:
    strategy = context.config.strategy(name)
    if not (strategy.connection and strategy.request):
        return None
    deletions = [strategy.deletions.request] if strategy.deletions else []
    return context.session(strategy.connection, strategy.request, *deletions)


def described(context: Context, pulled: Pulled) -> dict[str, Any]:
    zone = context.config.zone
    gaps = [
        {"from": iso(read.window.span.start, zone), "to": iso(read.window.span.end, zone)}
        | {"status": read.status, "reason": read.reason}
        for read in sorted(pulled.shortfalls, key=lambda read: read.window.span)
    ]
    notes = Counter(note for done in pulled.windows.values() for note in done.read.notes)
    summary = {"name": pulled.strategy, "status": pulled.status, "windows": len(pulled.windows), "gaps": gaps}
    return summary | {name: pulled.counts[name] for name in _TALLIES} | {"notes": [n for n, _ in notes.most_common(5)]}


def _by_hour(spans: Iterable[Span]) -> list[Span]:
    """One span for all those that start in the same hour, to save requests."""
    joined: dict[int, Span] = {}
    for span in sorted(spans):
        held = joined.get(span.start // HOUR, span)
        joined[span.start // HOUR] = Span(held.start, max(held.end, span.end))
    return list(joined.values())


class _Runner:
    def __init__(self, context: Context, name: str, run: Run, progress: Progress) -> None:
        self.context, self.name, self.run, self.progress = context, name, run, progress
        self.strategy = strategy = context.config.strategy(name)
        self.stager = Stager(strategy, context.config.zone_of(name))
        self.calendar = Calendar.of(strategy, context.config.zone_of(name))
        self.session = session_for(context, name)
        self.pulled = Pulled(name, context.clock.now())
        self._pause = strategy.window.pause if strategy.window else 0
        # A quarter more than may send at once, so that a wide connection stays busy while some commit.
        readers = self.session.settings.concurrency * 5 // 4 if self.session and not self._pause else 1
        self._readers = asyncio.Semaphore(readers)
        self._most_in_hand = 2 * readers - 1  # the others are small windows that wait to be committed

    async def pull(self, order: Order) -> Pulled:
        context, pulled = self.context, self.pulled
        await asyncio.to_thread(restage, context, self.name)
        if self.session:
            await asyncio.to_thread(start_over_if_moved, context, self.name, self.session.wire.url)
        try:
            await self._read_all(await self._plan(order))
            await self._follow_up(order)
        except QuietHours:
            pulled.deferred = True
        finally:
            self.run.outcome |= self._outcome()
        if any(pulled.counts[count] for count in ("new", "changed", "deleted")):
            await asyncio.to_thread(save_value_counts, context.database, context.config, self.name)
        if cursor := (await asyncio.to_thread(coverage_of, context, self.name)).cursor:
            self.run.outcome["lag"] = context.clock.now() - cursor
        return pulled

    def _outcome(self) -> dict[str, Any]:
        pulled = self.pulled
        outcome: dict[str, Any] = {name: pulled.counts[name] for name in _TALLIES}
        outcome |= {"status": pulled.status, "windows": len(pulled.windows)}
        outcome["message"] = next((read.reason for read in pulled.shortfalls), None)
        return outcome | (self.session.traffic.tallies() if self.session else {})

    async def _plan(self, order: Order) -> list[Window]:
        return await asyncio.to_thread(plan, self.context, self.name, order)

    async def _reread(self, spans: Iterable[Span], *, unsettled: bool = False) -> None:
        if spans := merged(spans):
            await self._read_all(await self._plan(Order(spans, unsettled=unsettled)))

    async def _read_all(self, windows: list[Window]) -> None:
        queue = deque((window, True) for window in windows)
        self.progress.total += len(windows)
        running: set[asyncio.Task[list[Window]]] = set()
        try:
            while queue or running:
                while queue and len(running) < self._most_in_hand:
                    running.add(asyncio.create_task(self._read(*queue.popleft())))
                finished, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in finished:
                    pieces = task.result()
                    running.remove(task)
                    queue.extendleft((piece, False) for piece in reversed(pieces))
                    self.progress.total += max(len(pieces) - 1, 0)
                if self._pause and queue and queue[0][0].span.end < self.pulled.started - HOUR:
                    await self.context.clock.sleep(self._pause)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    async def _read(self, window: Window, may_be_cut: bool) -> list[Window]:
        """Returns the pieces to read in its place, if the window is too large to hold."""
        context = self.context
        span = Span(window.span.start, max(window.span.end, 1))
        reader = AsyncExitStack()
        await reader.enter_async_context(self._readers)
        async with reader, context.turns.reading(self.name, span):
            seen = context.database.writer.last_id
            if window.kind == "expired":
                limit = show_duration((self.strategy.window and self.strategy.window.max_age) or 0)
                read = WindowRead(
                    window, context.clock.now(), "expired", f"older than the {limit} that can be asked for"
                )
            elif self.session is None:
                try:
                    read = await asyncio.to_thread(read_file_window, context, self.name, self.stager, window)
                except UsageError as error:  # what was staged is no longer known to be the file
                    await self._commit(WindowRead(window, context.clock.now(), "failed", str(error)), seen)
                    raise
            else:
                cut = may_be_cut and halved(window, self.calendar) is not None
                twins = context.config.keeps_twins(self.name)
                try:
                    read = await read_window(self._reading(), self.strategy, window, twins=twins, may_be_cut=cut)
                except Oversized as oversized:
                    return await self._carve(window, oversized.total)
            if len(read.rows) <= _SMALL_WINDOW:
                await reader.aclose()
            await self._commit(read, seen)
        self.progress.done += 1
        return []

    async def _commit(self, read: WindowRead, seen: int) -> None:
        async with self.context.turns.commits:
            done = await asyncio.to_thread(commit_window, self.context, self.name, self.stager, self.run.id, read, seen)
        self.pulled.windows[read.window.span] = done
        self.pulled.counts.update(done.counts, received=read.received_rows, lacking=read.lacking.total())
        self.progress.rows += read.received_rows

    def _reading(self) -> Reading:
        assert self.session
        return Reading(self.session, self.stager, self.calendar, self.context.clock, self.progress)

    async def _carve(self, window: Window, total: int) -> list[Window]:
        halves = halved(window, self.calendar)
        if not halves or total <= ROWS_AT_ONCE:
            return [window]
        totals = [await self._total_of(half) for half in halves]
        if min(totals) >= total:  # the total ignores the times
            return [window]
        return [piece for half, n in zip(halves, totals, strict=True) for piece in await self._carve(half, n)]

    async def _total_of(self, window: Window) -> int:
        assert self.strategy.request
        listing = Listing(self._reading(), self.strategy, self.strategy.request, self.strategy.response, 0)
        try:
            return (await listing.page(self.calendar.widened(window.span), Position(listing.paging.size))).total or 0
        except CallFailed:
            return 0  # reading the window will meet the failure again, and record it

    async def _follow_up(self, order: Order) -> None:
        pulled = self.pulled
        if not self.strategy.window or not pulled.windows:
            return
        if contested := [times for done in pulled.windows.values() for times in done.contested]:
            # A key was served in a new place. Whether it moved or is there twice shows only in the old one.
            await self._reread(_by_hour(Span(start, end) for start, end, _ in contested))
            if not self.context.config.keeps_twins(self.name):
                await self._reread(_by_hour(Span(served, served + 1) for *_, served in contested))
        latest = [done.read.read_on_from for done in pulled.windows.values()]
        await self._reread(Span(time, FOREVER) for time in latest if time is not None)
        if not pulled.counts["absent"]:
            return
        reached = max(span.end for span in pulled.windows)
        to_now = reached >= self.calendar.floor(pulled.started - self.strategy.window.settle)
        if order.read_on:
            await self._reread(self._history.without(pulled.windows), unsettled=True)
        elif to_now:  # a row may have moved past the end of the run while it was going
            await self._reread([Span(reached, FOREVER)], unsettled=True)
        if order.read_on or to_now:
            await self._reread(span for span, done in pulled.windows.items() if done.vanished)
            await self._delete_absent()

    @property
    def _history(self) -> Span:
        """Everywhere that a row could have moved to, and still be asked for."""
        max_age = self.strategy.window and self.strategy.window.max_age
        oldest = self.calendar.after(self.context.clock.now() - max_age + HOUR) if max_age else 0
        return Span(max(self.context.config.start_of(self.name), oldest), FOREVER)

    async def _delete_absent(self) -> None:
        """Marks the absent rows deleted, if this run has read all of the history. A row's time can move either way."""
        context, pulled = self.context, self.pulled
        span = Span(self._history.start, max(each.end for each in pulled.windows))
        if span.without([*pulled.proven, *(each for each, done in pulled.windows.items() if done.accepted)]):
            return

        def delete() -> WindowRead | None:
            with context.database.write() as cursor:
                found = cursor.row("records/absent", strategy=self.name, start=span.start, end=span.end)
                if found["earliest"] is None:
                    return None
                # Sparse windows can each lose too few rows to look suspect.
                if judge.mostly_vanished(found["known"], found["vanished"]):
                    window = Window(Span(self.calendar.floor(found["earliest"]), self.calendar.after(found["latest"])))
                    reason = vanished_reason(found["known"], found["vanished"])
                    return WindowRead(window, context.clock.now(), "gap", reason, expected_rows=found["vanished"])
                window_id = cursor.next_id()
                values = {"strategy": self.name, "window_id": window_id, "start": span.start}
                pulled.counts["deleted"] += cursor.value("records/mark_deleted", **values, listed=False)
                state = load_state(cursor, context.config, self.name)
                save_state(cursor, context.config, self.name, replace(state, revision=window_id))
            return None

        if suspect := await asyncio.to_thread(delete):
            await self._commit(suspect, 0)
