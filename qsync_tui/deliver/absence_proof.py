"""Reading the target just before a write: the proof that a row is nowhere in it.

the target has    a run reads
neither           all of time: before `window.start`, its history, and a year ahead
`time_is_stamp`   what is new since the last proof, and once the time before `window.start`
a `lookup`        each row's key, what is new since the last pull, and the three days around each row
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from qsync_tui.api.kinds import DoubtCode, Status
from qsync_tui.connectors.call import CallFailed
from qsync_tui.context import Context
from qsync_tui.deliver.send_rules import Candidate
from qsync_tui.deliver.surroundings import Surroundings, surroundings_of
from qsync_tui.grammars.spans import BEGINNING, FOREVER, Span
from qsync_tui.grammars.times import FURTHEST_ZONES, YEAR, midnight, show_duration, show_span
from qsync_tui.pull.coverage import Stretch
from qsync_tui.pull.outer_reads import read_back_to
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pull_run import pull
from qsync_tui.pull.read.lookup import Found, look_up
from qsync_tui.pull.stage.commit import SKEW
from qsync_tui.pull.stage.row_reader import Stager
from qsync_tui.pull.state import load_state, scope_of, vouched_coverage
from qsync_tui.pull.window_runner import Outcome, coverage_of
from qsync_tui.reconcile.stored.sides import common_keys
from qsync_tui.reconcile.stored.stored_doubts import way_past_gap
from qsync_tui.store.settled_doubts import Doubt, raise_doubt, settled
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.delivery_sentences import Hold, Sending


@dataclass
class Proof:
    read_at: int
    unproven: Message | None = None
    blind: list[Span] = field(default_factory=list)  # where the operator's word stands in for a read
    by_lookup: bool = False
    around: Surroundings | None = None  # where only the time around the rows was read
    deferred: bool = False
    notes: list[Message] = field(default_factory=list)

    def is_blind_to(self, row: Candidate, grace: int) -> bool:
        return row.time is not None and any(span.overlaps(Span(row.time, row.time + grace + 1)) for span in self.blind)


def operators_word(context: Context, strategy: str) -> Message | None:
    """The question whether rows older than `max_age` may go unread. None once the operator has answered it."""
    window = context.config.strategy(strategy).window
    if not (window and window.max_age):
        return None
    said = Hold.past_max_age(strategy, show_duration(window.max_age))
    doubt = Doubt(DoubtCode.MAX_AGE, scope_of(context.config, strategy), said)
    with context.database.write() as cursor:
        raise_doubt(cursor, strategy, doubt)
        return None if (doubt.code, doubt.facts) in settled(cursor, strategy) else doubt.asked_of(strategy)


class Prover:
    def __init__(self, context: Context, delivery: str, most_requests: int) -> None:
        self._context = context
        self._delivery = delivery
        self._most_requests = most_requests
        config = context.config
        self._reconciliation = config.delivery(delivery).reconciliation
        self._pair = config.reconciliation(self._reconciliation)
        self.name = self._pair.target.strategy
        self._strategy = config.strategy(self.name)
        self._origin = config.start_of(self.name)
        self._is_stamped = config.is_stamped(self.name)
        self._source = context.source(self.name)

    async def prove(self, rows: Sequence[Candidate]) -> Proof:
        by_lookup = bool(self._strategy.lookup) and await self._lookup_works()
        # Where an earlier write may have landed, `time_is_stamp` isn't enough without a lookup.
        if self._is_stamped and (by_lookup or not any(row.may_have_landed for row in rows)):
            proof = await self._since_last_proof()
        elif by_lookup and self._strategy.window:
            proof = await self._around(rows)
        else:
            proof = await self._all_of_time()
        if self._strategy.lookup and not by_lookup:
            proof.notes.insert(0, Sending.lookup_untrusted(self.name))
        return replace(proof, by_lookup=by_lookup)

    async def _all_of_time(self) -> Proof:
        proof, outcome = await self._read(
            Order([Span(self._origin, FOREVER)], read_on=True, ahead=YEAR, back_to=BEGINNING)
        )
        if self._strategy.window:
            proof.notes.append(Sending.whole_read(self.name, outcome.requests))
        return await self._with_older_gaps(proof, reads_past=True)

    async def _since_last_proof(self) -> Proof:
        def has_read_past() -> bool:
            with self._context.database.read() as cursor:
                return read_back_to(BEGINNING) in load_state(cursor, self._context.config, self.name).learned

        since = self._since(await asyncio.to_thread(self._last_proof), self._pair.grace)
        back_to = None if await asyncio.to_thread(has_read_past) else BEGINNING
        proof, _ = await self._read(Order([since], ahead=FURTHEST_ZONES, back_to=back_to))
        return await self._with_older_gaps(proof, reads_past=False)

    async def _around(self, rows: Sequence[Candidate]) -> Proof:
        around = await asyncio.to_thread(surroundings_of, self._context, self._delivery, rows, self._most_requests)
        coverage = await asyncio.to_thread(coverage_of, self._context, self.name)
        history = Span(self._origin, FOREVER)
        now = self._context.clock.now()
        spans = [self._since(coverage.closed_until, self._overlap), *(span.within(history) for span in around.spans)]
        ahead = min(max((span.end - now for span in around.spans), default=0), YEAR)
        back_to = min((span.start for span in around.spans if span.start < self._origin), default=None)
        proof, _ = await self._read(Order(spans, ahead=max(ahead, 0), back_to=back_to))
        max_age = self._strategy.window and self._strategy.window.max_age
        if max_age and any(span.start < now - max_age for span in around.spans):
            proof.unproven = proof.unproven or await asyncio.to_thread(operators_word, self._context, self.name)
        return replace(proof, around=around)

    async def look_for(self, rows: Sequence[Candidate], since: int) -> Proof:
        """Only to see whether rows that were sent have arrived. It proves nothing that would let one go."""
        if not (self._strategy.lookup or self._is_stamped):  # a target may give a document its row's date
            zone = self._context.config.zone_of(self.name)
            since = min([since, *(self._origin if row.time is None else midnight(row.time, zone) for row in rows)])
        # A document that has had lines added is still where it was.
        stager = Stager(self._context.config, self.name)
        times = [stager.time_of(row.document) for row in rows if row.document is not None]
        await self.stage([time for time in times if time is not None])
        proof, _ = await self._read(Order([self._since(since, max(SKEW, self._overlap))]))
        return replace(proof, by_lookup=bool(self._strategy.lookup))

    async def look_up(self, key: str) -> Found | Message:
        try:
            found = await look_up(self._context.config, self.name, self._source, key, self._pair.target.key)
        except CallFailed as failure:
            return Hold.lookup_failed(failure.said, self._delivery)
        return Hold.lookup_failed(Sending.lookup_untrusted(self.name), self._delivery) if found.unreliable else found

    async def stage(self, times: Sequence[int]) -> None:
        """Documents are pulled from where they lie, to be judged like any others."""
        if not times:
            return
        now = self._context.clock.now()
        spans = [Span(min(time, now - 1), time + 1) for time in times]
        await self._read(Order(spans, ahead=max(max(times) + 1 - now, 0)))

    async def _lookup_works(self) -> bool:
        """An empty answer means something only from a lookup that has just found a key."""

        def known() -> list[str]:
            with self._context.database.read() as cursor:
                return common_keys(cursor, self._context.config, self._reconciliation)

        for key in await asyncio.to_thread(known):
            found = await self.look_up(key)
            if isinstance(found, Message):
                return False
            if found.rows:
                return True
        return False

    @property
    def _overlap(self) -> int:
        return self._strategy.window.overlap if self._strategy.window else 0

    def _since(self, instant: int, earlier: int) -> Span:
        return Span(max(min(instant, self._context.clock.now()) - earlier, self._origin), FOREVER)

    def _last_proof(self) -> int:
        """How far the target is proven.

        If it is asked in local time, its zone may be set wrongly, so this goes back to the latest stamp that was seen:
        any later write has a later one.
        """
        proven = coverage_of(self._context, self.name).cursor or self._origin
        if not Calendar.of(self._strategy, self._context.config.zone_of(self.name)).wall_clock:
            return proven
        with self._context.database.read() as cursor:
            return max(cursor.number("sides.latest_time", strategy=self.name, before=proven), proven - FURTHEST_ZONES)

    async def _read(self, order: Order) -> tuple[Proof, Outcome]:
        """Where the target is a query, its inputs are read whole, since their times needn't be the target's."""
        context = self._context
        started = self._context.clock.now()
        outcomes = []
        for name in context.config.with_inputs(self.name):
            whole = Order(
                [Span(context.config.start_of(name), FOREVER)], read_on=True, ahead=YEAR, back_to=order.back_to
            )
            own = order if name == self.name else whole
            outcomes.append(await pull(context, name, replace(own, unsettled=True, widest=True)))
        server_time = outcomes[-1].server_time
        # A clock that has jumped ahead must not make `grace` seem over.
        read_at = min(started, server_time + SKEW) if server_time else started
        unproven = next(filter(None, map(self._shortfall, outcomes)), None)
        return Proof(read_at, unproven, deferred=any(each.deferred for each in outcomes)), outcomes[-1]

    def _shortfall(self, outcome: Outcome) -> Message | None:
        if outcome.deferred:
            return Hold.quiet_hours(self._delivery)
        for span, done in outcome.windows.items():
            read = done.read
            if read.status is Status.FAILED or (read.status is Status.GAP and not done.accepted):
                return self._gap(outcome.strategy, Stretch(*span, read.status, read.reason))
        ahead = None if self._context.config.is_stamped(outcome.strategy) else outcome.unread_ahead
        questions = [doubt.asked_of(outcome.strategy) for doubt in (outcome.unread_before, ahead) if doubt]
        return joined(questions, "; ") if questions else None

    def _gap(self, name: str, gap: Stretch) -> Message:
        config = self._context.config
        return Hold.target_gap(name, show_span(gap.span, config.zone), gap.reason, way_past_gap(config, name, gap))

    async def _with_older_gaps(self, proof: Proof, *, reads_past: bool) -> Proof:
        def add() -> None:
            with self._context.database.read() as cursor:
                coverage = vouched_coverage(cursor, self._context.config, self.name)
            unread = [gap for gap in coverage.gaps if not gap.proven]
            proof.blind = [gap.span for gap in unread]
            gaps = [gap for gap in unread if gap.status not in (Status.EXPIRED, Status.ACCEPTED)]
            if gaps and not proof.unproven:
                proof.unproven = self._gap(self.name, gaps[0])
            if reads_past and not proof.unproven:
                proof.unproven = operators_word(self._context, self.name)

        await asyncio.to_thread(add)
        return proof
