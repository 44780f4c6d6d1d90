"""Following up what a run's windows left unsettled: keys in two places, absent rows, silence, and the time around."""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from msgspec import Struct

from qsync_tui.api.kinds import DoubtCode, RunStatus, Status
from qsync_tui.config.arrival import lead_in_of
from qsync_tui.config.settings import Window as WindowSettings
from qsync_tui.connectors.call import CallFailed
from qsync_tui.connectors.source import Position
from qsync_tui.grammars.spans import FOREVER, Span, merged
from qsync_tui.grammars.times import HOUR, show_time
from qsync_tui.pull.outer_reads import Beyond, read_back_to
from qsync_tui.pull.plan.windows import Order, Window
from qsync_tui.pull.read import pass_rules
from qsync_tui.pull.read.window import WindowRead
from qsync_tui.pull.state import load_state, part_number, save_state
from qsync_tui.pull.window_runner import Runner, coverage_of
from qsync_tui.store.cursor import Cursor
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.sentences.pull_sentences import Gap

_FEW_ROWS = 5


class _Absent(Struct):
    known: int
    vanished: int
    start: int | None
    end: int | None


class _Place(Struct):
    start: int
    end: int
    rows: int


def by_hour(spans: Iterable[Span]) -> list[Span]:
    """One span for all those that start in the same hour, to save requests."""
    joined: dict[int, Span] = {}
    for span in sorted(spans):
        held = joined.get(span.start // HOUR, span)
        joined[span.start // HOUR] = Span(held.start, max(held.end, span.end))
    return merged(joined.values())


class FollowUp:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._context = runner.context
        self._name = runner.name
        self._outcome = runner.outcome
        self._reading = runner.reading
        self._calendar = runner.reading.calendar
        self._beyond = Beyond(runner)

    async def run(self, order: Order) -> None:
        outcome, settings = self._outcome, self._runner.strategy.window
        if not outcome.windows:
            return
        if settings:
            await self._doubt_all_if_times_ignored()
            await self._test_silence()
            await self._read_around(order)
        await self._settle_contested()
        if outcome.counts["changed"]:
            await self._reread_vanished()
        if settings:
            await self._believe_few_deletions()
            if outcome.counts["absent"] or order.read_on:
                await self._settle_absent(settings, order)

    async def _read_around(self, order: Order) -> None:
        """The time after a read without times, the time after now, and the time before the history."""
        reads = [done.read for done in self._outcome.windows.values()]
        await self._runner.reread(Span(read.latest, FOREVER) for read in reads if read.latest)
        await self._beyond.look_ahead(order.ahead)
        await self._look_back(order)

    async def _reread_vanished(self) -> None:
        """Rows that seemed to vanish may have come in a later window."""
        await self._runner.reread([span for span, done in self._outcome.windows.items() if done.vanished])

    async def _gap(self, span: Span, doubt: Doubt) -> None:
        read = WindowRead(Window(span), self._context.clock.now(), Status.GAP, doubt.asked_of(self._name), doubt)
        await self._runner.commit(read)

    async def _doubt_all_if_times_ignored(self) -> None:
        """If the system ignores the times, even its empty windows prove nothing."""
        doubts = (done.read.doubt for done in self._outcome.windows.values())
        if doubt := next((each for each in doubts if each and each.code is DoubtCode.TIMES_IGNORED), None):
            coverage = await asyncio.to_thread(coverage_of, self._context, self._name)
            self._outcome.windows.clear()
            await self._gap(Span(coverage.stretches[0].start, coverage.frontier), doubt)

    async def _test_silence(self) -> None:
        """New time with no rows is a quiet night only if the system still serves the rows that it served before."""
        windows = self._outcome.windows.values()
        ends = [done.read.window.span.end for done in windows if done.read.is_whole and not done.was_proven]
        if not ends:
            return
        end = max(ends)
        for part in self._silent_parts(end):
            if silence := await self._silence_of(part, end):
                await self._gap(*silence)
                return

    def _silent_parts(self, end: int) -> list[int]:
        """The `for_each` parts that had no rows in the window which ends there."""
        latest = [done.read for done in self._outcome.windows.values() if done.read.window.span.end >= end]
        serving = {part for read in latest for part in read.served_parts}
        return [part for part in range(len(self._runner.strategy.parts)) if part not in serving]

    async def _silence_of(self, part: int, end: int) -> tuple[Span, Doubt] | None:
        """The time since its last row, if the system no longer serves that row or those before it."""
        variables = self._runner.strategy.parts[part]
        places = await asyncio.to_thread(self._latest_places, variables, end)
        if sum(place.rows for place in places) < 2:
            return None
        said = Gap.silent(show_time(places[0].start, self._context.config.zone))
        doubt = self._reading.doubt(DoubtCode.SILENT, said, str(part_number(variables)), str(places[0].start))
        if not doubt or await self._serves_any(part, places) is not False:
            return None
        return Span(self._calendar.floor(min(places[0].end, end - 1)), end), doubt

    async def _believe_few_deletions(self) -> None:
        """A few rows gone from a window are deletions, and no lapse of permissions, if other windows keep theirs."""
        few = {span: done for span, done in self._outcome.windows.items() if 0 < done.vanished <= _FEW_ROWS}
        if not few:
            return
        lost = {part for done in few.values() for part in done.parts_with_losses}
        for part, variables in enumerate(self._runner.strategy.parts):
            if part_number(variables) in lost:
                places = await asyncio.to_thread(self._latest_places, variables, FOREVER, still_served=True)
                if not await self._serves_any(part, places):
                    return
        self._runner.few_are_deletions.update(few)
        await self._runner.reread(few)

    def _latest_places(self, variables: dict[str, Any], before: int, *, still_served: bool = False) -> list[_Place]:
        where = {"strategy": self._name, "part": part_number(variables), "oldest": self._history.start}
        with self._context.database.read() as cursor:
            return cursor.rows(_Place, "records.latest_places", **where, before=before, still_served=still_served)

    async def _serves_any(self, part: int, places: list[_Place]) -> bool | None:
        """None where it answers with an error, which shows neither."""
        for place in places:
            reader = self._runner.reader(part)
            span = Span(self._calendar.floor(place.start), self._calendar.ceil(place.end))
            asked = self._calendar.widened(span) if place.start else None
            try:
                async with aclosing(reader.listing):
                    page, _ = await reader.page(asked, Position(reader.size))
            except CallFailed:
                return None
            if page.raws:
                return True
        return False

    async def _look_back(self, order: Order) -> None:
        """A source is read from a little before its history, since its first documents book rows of that time."""
        config, outcome = self._context.config, self._outcome
        lead_in, origin = lead_in_of(config, self._name), config.start_of(self._name)
        first = min(outcome.windows, key=lambda span: (span.start, -span.end))
        # The first instant alone is read with each pull of a table, for its undated rows.
        reread_start = first.start <= origin and first.end > self._calendar.after(origin)
        if order.back_to is not None:
            await self._beyond.look_back(min(order.back_to, lead_in))
        elif read_back_to(lead_in) not in self._reading.learned or reread_start:
            await self._beyond.look_back(lead_in)
            outcome.unread_before = None  # without it, such a document is an ordinary finding
            self._reading.learned.add(read_back_to(lead_in))

    async def _settle_contested(self) -> None:
        """A key was served in a new place. Whether it moved, or is there twice, shows only in the old one."""
        if self._outcome.status is RunStatus.FAILED:
            return
        contested = await asyncio.to_thread(self._contested_places)
        if not contested:
            return
        seen = self._context.database.writer.last_id
        await self._runner.reread(contested, unsettled=True)
        if left := await asyncio.to_thread(self._contested_places):
            await asyncio.to_thread(self._drop_contested, self._wholly_read(left, seen), seen)

    def _contested_places(self) -> list[Span]:
        with self._context.database.read() as cursor:
            return by_hour(cursor.rows(Span, "records.contested", strategy=self._name))

    def _wholly_read(self, places: list[Span], seen: int) -> list[Span]:
        """Those read whole since the window `seen`, but for any time that is too old or too new to be asked for."""
        windows = self._outcome.windows.items()
        fresh = [span for span, done in windows if done.read.is_whole and done.window_id > seen]
        too_old, so_far = Span(0, self._history.start), Span(0, self._outcome.started)
        return [place for place in places if not place.within(so_far).without([*fresh, too_old])]

    def _drop_contested(self, places: list[Span], seen: int) -> None:
        with self._context.database.write() as cursor:
            window_id = cursor.next_id()
            values = {"strategy": self._name, "window_id": window_id, "seen": seen}
            for place in places:
                cursor.run("records.drop_contested", **values, start=place.start, end=place.end)
            self._touch(cursor, window_id)

    def _touch(self, cursor: Cursor, revision: int) -> None:
        config = self._context.config
        save_state(cursor, config, self._name, replace(load_state(cursor, config, self._name), revision=revision))

    @property
    def _history(self) -> Span:
        """Everywhere that a row could have moved to, and still be asked for."""
        return Span(max(self._context.config.start_of(self._name), self._beyond.oldest), FOREVER)

    def _absent(self, cursor: Cursor) -> _Absent:
        return cursor.one(_Absent, "records.absent", strategy=self._name, start=self._beyond.oldest, end=FOREVER)

    async def _settle_absent(self, settings: WindowSettings, order: Order) -> None:
        """A row is deleted only if one run has read everywhere that it could have moved to."""
        runner, outcome = self._runner, self._outcome
        reached = max(span.end for span in outcome.windows)
        to_now = reached >= self._calendar.floor(outcome.started - settings.settle)
        if not (order.read_on or to_now) or not await asyncio.to_thread(self._is_any_absent):
            return
        # Even a run that reached now reads on: a row may have moved past its end while it was going.
        unread = self._history.without(outcome.windows) if order.read_on else [Span(reached, FOREVER)]
        await runner.reread(unread, unsettled=True)
        await self._reread_vanished()
        if not self._has_read_all_history():
            return
        if not self._context.config.is_stamped(self._name):
            await self._beyond.look_far_ahead()
        if not outcome.unread_ahead and (suspect := await asyncio.to_thread(self._delete_absent)):
            await runner.commit(suspect)

    def _is_any_absent(self) -> bool:
        with self._context.database.read() as cursor:
            return self._absent(cursor).start is not None

    def _has_read_all_history(self) -> bool:
        windows = self._outcome.windows
        history = Span(self._history.start, max(span.end for span in windows))
        accepted = [span for span, done in windows.items() if done.accepted]
        return not history.without([*self._outcome.proven, *accepted])

    def _delete_absent(self) -> WindowRead | None:
        """Or else, if so many are gone that permissions may have lapsed, returns the gap to record."""
        with self._context.database.write() as cursor:
            found, now = self._absent(cursor), self._context.clock.now()
            if found.start is None or found.end is None:
                return None
            # Sparse windows can each lose too few rows to look suspect, so they are counted together here.
            if pass_rules.mostly_vanished(found.known, found.vanished):
                span = Span(self._calendar.floor(min(found.start, now - 1)), min(self._calendar.ceil(found.end), now))
                said = Gap.vanished(found.vanished, found.known)
                return WindowRead(Window(span), now, Status.GAP, said, expected_rows=found.vanished)
            window_id = cursor.next_id()
            values = {"strategy": self._name, "window_id": window_id, "start": self._beyond.oldest, "end": FOREVER}
            self._outcome.counts["deleted"] += cursor.number(
                "records.mark_deleted", **values, listed=False, parents=None
            )
            self._touch(cursor, window_id)
        return None
