"""Reading rows again at the source, just before they are sent. They may have been corrected or cancelled."""

import asyncio
from collections.abc import Sequence

from qsync_tui.context import Context
from qsync_tui.deliver.proving import operators_word
from qsync_tui.deliver.rules import Candidate
from qsync_tui.display.sentences.delivering import Hold
from qsync_tui.messages import Message
from qsync_tui.pull.following import by_hour
from qsync_tui.pull.plan.windows import Order
from qsync_tui.pull.pulling import pull
from qsync_tui.pull.runner import Outcome
from qsync_tui.spans import ALL_TIME, FOREVER, Span, merged
from qsync_tui.times import DAY, HOUR, YEAR

_ONE_BY_ONE = 25  # rows; more are asked for by the hour


class SourceRead:
    def __init__(self, context: Context, name: str) -> None:
        self._context, self._name = context, name
        self._window = context.config.strategy(name).window
        self._outcomes: list[Outcome] = []
        self._fresh: list[Span] = []
        self._too_old: Message | None = None

    @property
    def changed(self) -> bool:
        return any(
            outcome.counts[name] for outcome in self._outcomes for name in ("new", "changed", "deleted", "absent")
        )

    async def reread(self, rows: Sequence[Candidate]) -> None:
        context, config, now = self._context, self._context.config, self._context.clock.now()
        for name in config.with_inputs(self._name)[:-1]:
            self._outcomes.append(
                await pull(
                    context,
                    name,
                    Order([Span(config.start_of(name), FOREVER)], unsettled=True, widest=True, read_on=True),
                )
            )
        places = [Span(min(row.place.start, now - 1), row.place.end) for row in rows]
        spans = merged(places) if len(places) <= _ONE_BY_ONE else by_hour(places)
        outcome = await self._pull(spans, ahead=YEAR * any(row.place.start >= now for row in rows))
        if outcome.counts["absent"] and self._window:  # it may have been moved, by a correction or by its day
            await self._pull(
                [
                    Span(now - HOUR, FOREVER),
                    *(Span(max(span.start - DAY, config.start_of(self._name)), span.end + DAY) for span in spans),
                ]
            )
            self._outcomes.append(await pull(context, self._name, Order(unsettled=True)))
            self._fresh += self._outcomes[-1].proven
        if self._window and self._window.max_age and spans[0].start < (oldest := now - self._window.max_age + HOUR):
            self._too_old = await asyncio.to_thread(operators_word, context, self._name)
            self._fresh += [] if self._too_old else [Span(0, oldest)]

    async def _pull(self, spans: list[Span], ahead: int = 0) -> Outcome:
        outcome = await pull(self._context, self._name, Order(spans, unsettled=True, ahead=ahead))
        self._outcomes.append(outcome)
        if not self._window:
            self._fresh = [] if any(each.shortfalls or each.deferred for each in self._outcomes) else [ALL_TIME]
        beyond = [Span(outcome.started - 1, FOREVER)] if ahead and outcome.others and not outcome.unread_ahead else []
        self._fresh += [*outcome.proven, *beyond]
        return outcome

    def against(self, row: Candidate) -> Message | None:
        if not row.place.without(self._fresh):
            return None
        short = (read.reason for outcome in self._outcomes for read in outcome.shortfalls)
        reason = next(short, None) or self._too_old
        return Hold.source_unread(reason) if reason else Hold.next_run()
