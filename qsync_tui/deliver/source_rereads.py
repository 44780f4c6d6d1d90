"""Reading rows again at the source, just before they are sent. They may have been corrected or cancelled.

the staged row     the source now has   then
K5 of 120.00       the same             it is sent
K5 of 120.00       K5 of 102.00         the new version is staged and judged
K5 of 120.00       no K5                it is looked for nearby, and held if it isn't there
K5 of 120.00       an error             it is held
"""

import asyncio
from collections.abc import Sequence

from qsync_tui.config.arrival import lead_in_of
from qsync_tui.context import Context
from qsync_tui.deliver.absence_proof import operators_word
from qsync_tui.deliver.send_rules import Candidate
from qsync_tui.grammars.spans import ALL_TIME, BEGINNING, FOREVER, Span, merged
from qsync_tui.grammars.times import DAY, HOUR, YEAR
from qsync_tui.pull.follow_ups import by_hour
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pull_run import pull
from qsync_tui.pull.window_runner import Outcome
from qsync_tui.reconcile.judging.lookalikes import NEAR_IN_TIME
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.delivery_sentences import Hold

_ONE_BY_ONE = 25  # rows; more are asked for by the hour


class SourceRead:
    def __init__(self, context: Context, delivery: str) -> None:
        self._context = context
        self._delivery = delivery
        self._pair = context.config.reconciliation(context.config.delivery(delivery).reconciliation)
        self._name = self._pair.source.strategy
        self._window = context.config.strategy(self._name).window
        self._outcomes: list[Outcome] = []
        self._fresh: list[Span] = []
        self._too_old: Message | None = None

    async def reread(self, rows: Sequence[Candidate]) -> None:
        context = self._context
        now = self._context.clock.now()
        for name in context.config.with_inputs(self._name)[:-1]:
            history = Span(context.config.start_of(name), FOREVER)
            order = Order([history], unsettled=True, widest=True, read_on=True, back_to=self._lead_in(name))
            self._outcomes.append(await pull(context, name, order))
        places = [Span(min(row.place.start, now - 1), row.place.end) for row in rows]
        spans = merged(places) if len(places) <= _ONE_BY_ONE else by_hour(places)
        is_ahead = any(row.place.start >= now for row in rows)
        outcome = await self._pull(Order(spans, unsettled=True, ahead=YEAR if is_ahead else 0))
        if outcome.counts["absent"] and self._window:
            await self._look_nearby(spans)
        await self._allow_for_max_age(spans[0].start)

    async def _look_nearby(self, spans: list[Span]) -> None:
        """Looks for rows that have left their place, as when one was edited or given another date."""
        origin = self._context.config.start_of(self._name)
        now = self._context.clock.now()
        days = [Span(max(span.start - DAY, origin), span.end + DAY) for span in spans]
        await self._pull(Order([Span(now - HOUR, FOREVER), *days], unsettled=True))
        await self._pull(Order(unsettled=True))

    async def _allow_for_max_age(self, earliest: int) -> None:
        if not (self._window and self._window.max_age):
            return
        oldest = self._context.clock.now() - self._window.max_age + HOUR
        if earliest < oldest:
            self._too_old = await asyncio.to_thread(operators_word, self._context, self._name)
            self._fresh += [] if self._too_old else [Span(BEGINNING, oldest)]

    async def read_up_to_now(self) -> None:
        """Called after the target's read, so that each document seen there can find its row.

        A source with no window is always read whole, and needs nothing more.
        """
        if self._window:
            await self._pull(Order(unsettled=True, widest=True, back_to=self._lead_in(self._name)))

    def _lead_in(self, name: str) -> int:
        """Documents near the first rows may book rows from before the history."""
        return max(lead_in_of(self._context.config, name) - NEAR_IN_TIME, BEGINNING)

    async def _pull(self, order: Order) -> Outcome:
        outcome = await pull(self._context, self._name, order)
        self._outcomes.append(outcome)
        if not self._window:
            self._fresh = [] if any(each.shortfalls or each.deferred for each in self._outcomes) else [ALL_TIME]
        self._fresh += outcome.proven
        if order.ahead and outcome.others and not outcome.unread_ahead:
            self._fresh.append(Span(outcome.started - 1, FOREVER))
        return outcome

    def against(self, row: Candidate) -> Message | None:
        if not row.place.without(self._fresh):
            return None
        if reason := next((read.reason for outcome in self._outcomes for read in outcome.shortfalls), None):
            return Hold.source_unread(reason, self._delivery)
        return self._too_old or Hold.next_run(self._delivery)
