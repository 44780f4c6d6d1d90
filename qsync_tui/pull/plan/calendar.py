"""A strategy's time as its vendor sees it: the tick of its filter, widening, and where a range can be cut."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from qsync_tui.config.precision import precision_of
from qsync_tui.config.settings import Strategy
from qsync_tui.grammars.spans import BEGINNING, Span
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, local, midnight, to_ms

MONTH = 31 * DAY  # stands for a calendar month


@dataclass(frozen=True)
class Calendar:
    zone: tzinfo
    tick: int = 1
    wall_clock: bool = False
    periodic: bool = False
    has_end: bool = True  # False where the request says only "since"

    @classmethod
    def of(cls, strategy: Strategy, zone: tzinfo) -> "Calendar":
        if not strategy.window:
            return cls(zone)
        if strategy.window.period:
            return cls(zone, MONTH if strategy.window.period == "month" else DAY, periodic=True)
        precision = precision_of(strategy)
        assert precision, "the config's checks refuse a window without times"
        return cls(zone, precision.tick, precision.wall_clock, has_end=precision.has_end)

    def floor(self, instant: int) -> int:
        if self.tick <= MINUTE:
            return instant - instant % self.tick
        moment = local(instant, self.zone)
        if self.tick == HOUR:
            return to_ms(moment.replace(minute=0, second=0, microsecond=0))
        return midnight(to_ms(moment.replace(day=1)) if self.tick == MONTH else instant, self.zone)

    def after(self, instant: int) -> int:
        """The first tick later than `instant`."""
        return self.floor(self.floor(instant) + self.tick + (2 * HOUR if self.tick >= DAY else 0))

    def before(self, instant: int) -> int:
        return self.floor(instant - 1)

    def ceil(self, instant: int) -> int:
        return self.after(instant - 1)

    def widened(self, span: Span) -> Span:
        """What to ask for, so that neither an inclusive nor an exclusive filter loses a row of `span`."""
        if self.periodic:
            return span
        # The day after a window's last is already one tick out; a further one would only read a day twice.
        end = self.ceil(span.end) if self.tick == DAY else self.after(self.ceil(span.end))
        return Span(max(BEGINNING, self._unrepeated(self.before(span.start), -1)), self._unrepeated(end, +1))

    def width(self, span: Span) -> int:
        """The longer of real and wall-clock time, since either may be what a vendor limits."""
        start, end = (local(edge, self.zone).replace(tzinfo=None) for edge in span)
        return max(span.end - span.start, (end - start) // timedelta(milliseconds=1))

    def halves(self, asked: Span, times: Sequence[int]) -> tuple[Span, Span] | None:
        """Two narrower requests that together cover `asked`. `times` are those of its rows, sorted."""
        if self.periodic or not self.has_end:
            return None
        for cut in self._cuts(asked, times):
            left = Span(asked.start, self._unrepeated(cut, +1))
            right = Span(self._unrepeated(self.before(cut), -1), asked.end)
            if left.end < asked.end and right.start > asked.start:
                return left, right
        return None

    def _cuts(self, asked: Span, times: Sequence[int]) -> Iterator[int]:
        if times:
            first, last = self.floor(times[0]), self.floor(times[-1])
            if first < last:
                # In the space beside the median row, so that widening puts no row in both halves.
                later = max(
                    self.floor(times[len(times) // 2]), self.floor(times[bisect_left(times, self.after(first))])
                )
                earlier = self.floor(times[bisect_right(times, later - 1) - 1])
                yield min(later, self.after((earlier + later) // 2))
            # Setting the served rows apart shows what a limit on deep paging hid behind them.
            yield self.before(first)
            yield self.after(self.after(last))
            if first == last:
                return
        yield self.after((asked.start + asked.end) // 2)

    def _unrepeated(self, instant: int, direction: int) -> int:
        """Moves an edge out of an hour that the local clock shows twice."""
        while self.wall_clock and self.tick < DAY and _is_repeated(local(instant, self.zone)):
            instant += direction * max(self.tick, 5 * MINUTE)
        return instant


def _is_repeated(moment: datetime) -> bool:
    return moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()
