"""The time around some rows that must be read in the target before they go, and what reading it would cost.

With `max_requests: 40`, and 3 days to be read on each side of a row:

    row   its days cost   outcome
    A     28              read
    B     28 more         left for the next run
    C     90              held, with that cost named
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from qsync_tui.context import Context
from qsync_tui.deliver.send_rules import Candidate
from qsync_tui.grammars.spans import ALL_TIME, Span, merged
from qsync_tui.grammars.times import DAY
from qsync_tui.reconcile.judging.lookalikes import NEAR_IN_TIME
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.delivery_sentences import Hold

_READS = 2  # of each page, where it has to be confirmed


@dataclass
class Surroundings:
    delivery: str
    reach: int
    spans: list[Span] = field(default_factory=list)
    too_dear: dict[str, int] = field(default_factory=dict)  # by key: the requests that its own time would take

    def span_of(self, row: Candidate) -> Span:
        return ALL_TIME if row.time is None else Span(row.time - self.reach, row.time + self.reach + 1)

    def against(self, row: Candidate) -> Message | None:
        """Why the row must wait, unless all of the time around it has been read."""
        if not self.span_of(row).without(self.spans):
            return None
        if requests := self.too_dear.get(row.key):
            return Hold.too_dear(requests, self.delivery, str(requests))
        return Hold.next_run(self.delivery)


def surroundings_of(context: Context, delivery: str, rows: Sequence[Candidate], most_requests: int) -> Surroundings:
    """Takes the rows in order, while `most_requests` last. A day's cost is reckoned from its rows staged so far."""
    config = context.config
    pair = config.reconciliation(config.delivery(delivery).reconciliation)
    size = config.strategy(pair.target.strategy).paging.size
    with context.database.read() as cursor:
        by_day = cursor.frame("records.by_day", strategy=pair.target.strategy).iter_rows()
        costs = {day: _READS * (count // size + 1) for day, count in by_day}

    found = Surroundings(delivery, max(NEAR_IN_TIME, pair.grace))
    days = set[int]()
    for row in rows:
        span = found.span_of(row)
        own = {day for day in costs if span.start - DAY < day * DAY < span.end}
        if sum(map(costs.__getitem__, days | own)) <= most_requests:
            days |= own
            found.spans = merged([*found.spans, span])
        elif (alone := sum(map(costs.__getitem__, own))) > most_requests:
            found.too_dear[row.key] = alone
    return found
