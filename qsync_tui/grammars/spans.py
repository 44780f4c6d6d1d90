"""Half-open stretches of time, in epoch milliseconds."""

from collections.abc import Iterable
from typing import NamedTuple

BEGINNING = 0
FOREVER = 253_370_764_800_000  # the year 9999, which datetime can still show in every zone


class Span(NamedTuple):
    start: int
    end: int

    @property
    def empty(self) -> bool:
        return self.end <= self.start

    def holds(self, instant: int) -> bool:
        return self.start <= instant < self.end

    def overlaps(self, other: "Span") -> bool:
        return not self.within(other).empty

    def within(self, other: "Span") -> "Span":
        return Span(max(self.start, other.start), min(self.end, other.end))

    def without(self, others: Iterable["Span"]) -> list["Span"]:
        left = []
        start = self.start
        for other in merged(others):
            left.append(Span(start, min(other.start, self.end)))
            start = max(start, other.end)
        return [span for span in (*left, Span(start, self.end)) if not span.empty]


ALL_TIME = Span(BEGINNING, FOREVER)


def merged(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(span for span in spans if not span.empty):
        if joined and span.start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined
