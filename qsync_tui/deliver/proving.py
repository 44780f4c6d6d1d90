"""Reading the target just before a write: the proof that a row is nowhere in it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from qsync_tui.api.kinds import DoubtCode, Status
from qsync_tui.connectors.call import CallFailed
from qsync_tui.context import Context
from qsync_tui.deliver.rules import Candidate
from qsync_tui.display.sentences.delivering import Hold, Sending
from qsync_tui.messages import Message
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pulling import pull
from qsync_tui.pull.read.lookup import Found, look_up
from qsync_tui.pull.runner import Outcome, coverage_of
from qsync_tui.pull.stage.commit import SKEW
from qsync_tui.pull.stage.rows import passes
from qsync_tui.pull.state import scope_of, vouched_coverage
from qsync_tui.reconcile.judging.lookalikes import NEAR_IN_TIME
from qsync_tui.reconcile.reach import Arrival
from qsync_tui.reconcile.stored.sides import common_keys
from qsync_tui.spans import FOREVER, Span, merged
from qsync_tui.store.doubts import Doubt, raise_doubt, settled
from qsync_tui.times import FURTHEST_ZONES, YEAR, midnight, show_duration, show_span

_SPARE_REQUESTS = 30  # that a cheap proof may spend on the time around its rows


@dataclass
class Proof:
    read_at: int
    unproven: Message | None = None
    blind: list[Span] = field(default_factory=list)  # where the operator's word stands in for a read
    by_lookup: bool = False
    deferred: bool = False
    notes: list[Message] = field(default_factory=list)

    def against(self, row: Candidate, grace: int) -> Message | None:
        hidden = row.time is not None and any(
            span.overlaps(Span(row.time, row.time + grace + 1)) for span in self.blind
        )
        return self.unproven or (Hold.blind_time() if hidden else None)


def operators_word(context: Context, strategy: str) -> Message | None:
    """What to ask about the time past `max_age`, unless that has been answered."""
    window = context.config.strategy(strategy).window
    if not (window and window.max_age):
        return None
    doubt = Doubt(
        DoubtCode.MAX_AGE,
        scope_of(context.config, strategy),
        Hold.past_max_age(strategy, show_duration(window.max_age)),
    )
    with context.database.write() as cursor:
        raise_doubt(cursor, strategy, doubt)
        return None if (doubt.code, doubt.facts) in settled(cursor, strategy) else doubt.asked_of(strategy)


class Prover:
    def __init__(self, context: Context, reconciliation: str) -> None:
        self._context, self._reconciliation, config = context, reconciliation, context.config
        self._pair = config.reconciliation(reconciliation)
        self.name = self._pair.target.strategy
        self._strategy, self._origin = config.strategy(self.name), config.start_of(self.name)
        self._source = context.source(self.name)

    async def prove(self, rows: Sequence[Candidate]) -> Proof:
        started, notes = self._context.clock.now(), []
        if self._strategy.lookup:
            if await self._lookup_works():
                around, width = await self._spare(rows, NEAR_IN_TIME)
                outcome = await self._pull([self._since(await self._cursor(), self._overlap), *around])
                notes += [Sending.too_busy_to_reread(self.name)] * (width < NEAR_IN_TIME)
                return Proof(
                    _read_at(started, outcome),
                    self._shortfall(outcome),
                    by_lookup=True,
                    deferred=outcome.deferred,
                    notes=notes,
                )
            notes.append(Sending.lookup_untrusted(self.name))
        # Where an earlier write may have landed, not even the config's word is taken.
        if self._context.config.is_stamped(self.name) and not any(row.last and row.last.in_doubt for row in rows):
            spans = [
                self._since(await asyncio.to_thread(self._last_proof), self._pair.grace),
                *(await self._spare(rows, 0))[0],
            ]
            return await self._judged(started, await self._pull(spans, ahead=FURTHEST_ZONES), notes)
        outcome = await self._pull([Span(self._origin, FOREVER)], ahead=YEAR, read_on=True)
        proof = await self._judged(
            started, outcome, notes + [Sending.whole_read(self.name, outcome.requests)] * bool(self._strategy.window)
        )
        max_age = self._strategy.window and self._strategy.window.max_age
        if max_age and self._origin < started - max_age:
            proof.unproven = proof.unproven or await asyncio.to_thread(operators_word, self._context, self.name)
        return proof

    async def look_for(self, rows: Sequence[Candidate], since: int) -> Proof:
        """Only to see whether rows that were sent have arrived. It proves nothing that would let one go."""
        config, started = self._context.config, self._context.clock.now()
        if not (self._strategy.lookup or config.is_stamped(self.name)):  # some date a document by its row's day
            days = (self._origin if row.time is None else midnight(row.time, config.zone_of(self.name)) for row in rows)
            since = min([since, *days])
        outcome = await self._pull([self._since(since, max(SKEW, self._overlap))])
        return Proof(
            _read_at(started, outcome),
            self._shortfall(outcome),
            by_lookup=bool(self._strategy.lookup),
            deferred=outcome.deferred,
        )

    async def look_up(self, key: str) -> Found | Message:
        try:
            found = await look_up(self._context.config, self.name, self._source, key, self._pair.target.key)
        except CallFailed as failure:
            return Hold.lookup_failed(failure.said)
        return Hold.lookup_failed(Sending.lookup_untrusted(self.name)) if found.unreliable else found

    def is_live(self, document: object) -> bool:
        return not (self._strategy.deleted_when and passes(self._strategy.deleted_when, document))

    async def stage(self, times: Sequence[int]) -> None:
        """Documents that a lookup found are pulled from where they lie, so that their findings clear."""
        now = self._context.clock.now()
        if times:
            await self._pull([Span(min(time, now - 1), time + 1) for time in times], ahead=YEAR * (max(times) > now))

    async def _lookup_works(self) -> bool:
        """An empty answer means something only from a lookup that has just found a key."""

        def known() -> list[str]:
            with self._context.database.read() as cursor:
                return common_keys(cursor, self._context.config, self._reconciliation)

        for key in await asyncio.to_thread(known):
            if isinstance(found := await self.look_up(key), Message) or found.rows:
                return not isinstance(found, Message)
        return False

    @property
    def _overlap(self) -> int:
        return self._strategy.window.overlap if self._strategy.window else 0

    def _since(self, instant: int, earlier: int) -> Span:
        return Span(max(min(instant, self._context.clock.now()) - earlier, self._origin), FOREVER)

    async def _cursor(self) -> int:
        return (await asyncio.to_thread(coverage_of, self._context, self.name)).closed_until

    def _last_proof(self) -> int:
        """A local time may be in the wrong zone. A later write still bears a later stamp than the last seen."""
        proven = coverage_of(self._context, self.name).cursor or self._origin
        if not Calendar.of(self._strategy, self._context.config.zone_of(self.name)).wall_clock:
            return proven
        with self._context.database.read() as cursor:
            return max(cursor.number("sides.latest_time", strategy=self.name, before=proven), proven - FURTHEST_ZONES)

    async def _spare(self, rows: Sequence[Candidate], reach: int) -> tuple[list[Span], int]:
        """The time in which the rows' documents are likeliest to lie, as far as it is cheap to read, and how far."""
        arrival, times = (
            Arrival(self._pair, self._context.config.zone),
            [row.time for row in rows if row.time is not None],
        )

        def requests(count: int) -> int:
            pages = count // self._strategy.paging.size
            return 2 * pages + 6 if pages else 2  # each pass ends on an empty page

        def cheapest() -> tuple[list[Span], int]:
            with self._context.database.read() as cursor:
                for width in dict.fromkeys((reach, reach // 6, 0)):
                    spans = merged(
                        Span(max(time - width, self._origin), max(time + width, arrival.deadline(time)))
                        for time in times
                    )
                    counts = (cursor.number("records.count", strategy=self.name, **span._asdict()) for span in spans)
                    if sum(map(requests, counts)) <= _SPARE_REQUESTS:
                        return spans, width
            return [], 0

        return await asyncio.to_thread(cheapest)

    async def _pull(self, spans: list[Span], *, ahead: int = 0, read_on: bool = False) -> Outcome:
        config = self._context.config
        for name in config.with_inputs(self.name)[:-1]:
            await pull(
                self._context,
                name,
                Order([Span(config.start_of(name), FOREVER)], unsettled=True, widest=True, ahead=YEAR, read_on=True),
            )
        return await pull(
            self._context, self.name, Order(spans, unsettled=True, widest=True, ahead=ahead, read_on=read_on)
        )

    def _shortfall(self, outcome: Outcome) -> Message | None:
        if outcome.deferred:
            return Hold.quiet_hours()
        short = [
            done.read
            for done in outcome.windows.values()
            if not done.read.is_whole and done.read.status is not Status.EXPIRED
        ]
        short = [
            read for read in short if read.status is Status.FAILED or not outcome.windows[read.window.span].accepted
        ]
        return (
            Hold.target_gap(self.name, show_span(short[0].window.span, self._context.config.zone), short[0].reason)
            if short
            else None
        )

    async def _judged(self, started: int, outcome: Outcome, notes: list[Message]) -> Proof:
        def blind() -> tuple[list[Span], Message | None]:
            with self._context.database.read() as cursor:
                coverage = vouched_coverage(cursor, self._context.config, self.name)
            gaps = [gap for gap in coverage.open_gaps if gap.status is not Status.EXPIRED and not gap.proven]
            unread = [Span(0, coverage.origin), *(gap.span for gap in coverage.gaps if not gap.proven)]
            return unread, Hold.target_gap(
                self.name, show_span(gaps[0].span, self._context.config.zone), gaps[0].reason
            ) if gaps else None

        spans, gap = await asyncio.to_thread(blind)
        ahead = (
            outcome.unread_ahead
            and not self._context.config.is_stamped(self.name)
            and outcome.unread_ahead.asked_of(self.name)
        )
        return Proof(
            _read_at(started, outcome),
            self._shortfall(outcome) or gap or ahead or None,
            spans,
            deferred=outcome.deferred,
            notes=notes,
        )


def _read_at(started: int, outcome: Outcome) -> int:
    """A clock that has jumped ahead must not make `grace` seem over."""
    return min(started, outcome.server_time + SKEW) if outcome.server_time else started
