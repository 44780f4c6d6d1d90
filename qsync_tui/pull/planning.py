"""Which windows a pull reads. Pure: the coverage and the time come in as values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from qsync_tui.config.settings import Window as WindowSettings
from qsync_tui.errors import UsageError
from qsync_tui.pull.calendar import Calendar
from qsync_tui.pull.coverage import Coverage
from qsync_tui.spans import ALL_TIME, BEGINNING, Span, merged
from qsync_tui.times import DAY, HOUR, MINUTE, midnight

MOST_WINDOWS = 100_000


@dataclass(frozen=True)
class Order:
    """What a pull is asked to do. With nothing set, it catches up from the cursor to now."""

    spans: Sequence[Span] = ()  # read again, whatever is known of them
    gaps_only: bool = False
    lookback: int = 0  # a sweep: catch up, and reread this much history
    read_on: bool = False  # if rows are absent, read the rest of the history to learn whether they moved
    unsettled: bool = False  # read even the time that hasn't settled

    @property
    def trigger(self) -> str:
        return "rerun" if self.spans else "gaps" if self.gaps_only else "sweep" if self.lookback else "pull"


@dataclass(frozen=True)
class Window:
    span: Span
    # `whole` sends no times; `open` hasn't ended at the source; `expired` can no longer be asked for.
    kind: Literal["timed", "whole", "open", "expired"] = "timed"


@dataclass(frozen=True)
class Planner:
    settings: WindowSettings | None
    calendar: Calendar
    coverage: Coverage
    now: int

    def plan(self, order: Order, *, back_off: bool = False) -> list[Window]:
        gaps = self._gaps_to_retry(order, back_off)
        if self.settings is None:
            return [self._whole] if gaps or not order.gaps_only else []
        wanted = merged(order.spans) or ([] if order.gaps_only else self._fresh(self.settings, order.lookback))
        if order.gaps_only:  # a range then narrows the gaps
            spans = [gap.within(span) for gap in gaps for span in wanted or [ALL_TIME] if gap.overlaps(span)]
        else:  # gaps keep their own windows, so that a stubborn one doesn't take new time down with it
            retries = [] if order.spans else [part for gap in gaps for part in gap.without(wanted)]
            spans = sorted(wanted + retries)
        if self.settings.initial and spans and spans[0].start <= BEGINNING:
            return [self._whole]
        windows: dict[Window, None] = {}
        for span in spans if self.calendar.has_end or not spans else [Span(spans[0].start, self.now)]:
            for window in self._windows(self.settings, span, order.unsettled):
                windows[window] = None
                if len(windows) > MOST_WINDOWS:
                    raise UsageError(f"That is more than {MOST_WINDOWS:,} windows. Raise window.step, or start later.")
        return list(windows)

    def _gaps_to_retry(self, order: Order, back_off: bool) -> list[Span]:
        gaps = [gap for gap in self.coverage.open_gaps if gap.status != "expired"]
        if back_off and order.gaps_only:
            gaps = [gap for gap in gaps if gap.retry_at <= self.now]
        # An outage leaves a failed window for each run that met it; they are one stretch to read.
        failed = merged(gap.span for gap in gaps if gap.status != "gap")
        if back_off and not order.gaps_only:  # older gaps have their own schedule
            return [span for span in failed if span.end >= self.coverage.frontier]
        return failed + [gap.span for gap in gaps if gap.status == "gap"]

    @property
    def _whole(self) -> Window:
        closed = self.calendar.floor(self.now - self.settings.settle) if self.settings else self.now
        return Window(Span(BEGINNING, closed), "whole")

    def _fresh(self, settings: WindowSettings, lookback: int) -> list[Span]:
        coverage = self.coverage
        start = min(coverage.frontier - settings.overlap, self.now - lookback)
        unfinished = coverage.spans(Span(coverage.origin, self.now), "open")
        return merged([Span(max(coverage.origin, start), self.now), *unfinished])

    def _windows(self, settings: WindowSettings, span: Span, unsettled: bool) -> Iterator[Window]:
        calendar = self.calendar
        start, settled = calendar.floor(span.start), self.now - settings.settle
        if settings.max_age:
            # The margin is for the time that passes between planning a request and making it.
            oldest = self.now - settings.max_age + min(5 * MINUTE, settings.max_age // 20)
            horizon = calendar.ceil(oldest)
            while calendar.widened(Span(horizon, horizon + 1)).start < oldest:
                horizon = calendar.after(horizon + (5 * MINUTE if calendar.tick < MINUTE < horizon - oldest else 0))
            lost = self.coverage.spans(Span(start, min(span.end, horizon)), "unread", "open", "gap", "failed")
            yield from (Window(part, "expired") for part in lost)
            start = max(start, horizon)
        closed = calendar.floor(settled)
        end = calendar.ceil(min(span.end, self.now))
        yield from map(Window, self._steps(settings, Span(start, min(end, closed))))
        # A day or period that hasn't ended is read for its rows, and read again until it has.
        still_open = Span(max(start, closed), min(end, self.now if unsettled else settled))
        if calendar.tick >= MINUTE or (unsettled and settings.settle):
            yield from (Window(part, "open") for part in self._steps(settings, still_open))

    def _steps(self, settings: WindowSettings, span: Span) -> Iterator[Span]:
        calendar, start = self.calendar, span.start
        anchor = calendar.floor(self.coverage.origin or midnight(DAY, calendar.zone))
        step = min(settings.step, settings.max_span - 2 * calendar.tick) if settings.max_span else settings.step
        while start < span.end:
            end = calendar.after(start)
            if not calendar.has_end:
                end = span.end
            elif not calendar.periodic:
                slack = 2 * HOUR if calendar.tick == DAY else 0  # a local midnight moves when the clocks change
                end = max(end, calendar.floor(start + slack + step - (start + slack - anchor) % step + slack))
                end = self._within_max_span(settings, Span(start, min(end, span.end)))
            yield Span(start, min(end, span.end))
            start = end

    def _within_max_span(self, settings: WindowSettings, span: Span) -> int:
        calendar = self.calendar
        while settings.max_span and calendar.width(calendar.widened(span)) > settings.max_span:
            shorter = Span(span.start, calendar.floor((span.start + span.end) // 2))
            if shorter.empty:
                break
            span = shorter
        return span.end


def halved(window: Window, calendar: Calendar) -> tuple[Window, Window] | None:
    start, end = window.span
    middle = calendar.floor((start + end) // 2)
    if window.kind != "timed" or calendar.periodic or not calendar.has_end or middle <= start:
        return None
    return replace(window, span=Span(start, middle)), replace(window, span=Span(middle, end))
