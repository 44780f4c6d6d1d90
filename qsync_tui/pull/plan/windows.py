"""Which windows a pull reads. Pure: the coverage and the time come in as values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from qsync_tui.api.kinds import Status, Trigger, WindowKind
from qsync_tui.basics import limits
from qsync_tui.basics.errors import UsageError
from qsync_tui.config.settings import Window as WindowSettings
from qsync_tui.grammars.spans import ALL_TIME, BEGINNING, Span, merged
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, YEAR, midnight
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.pull.plan.calendar import Calendar
from qsync_tui.wording.sentences.pull_sentences import Gap


@dataclass(frozen=True)
class Order:
    """What a pull is asked to do. With nothing set, it catches up from the cursor to now."""

    spans: Sequence[Span] = ()  # read again, whatever is known of them
    gaps_only: bool = False
    lookback: int = 0  # a sweep: catch up, and reread this much history
    read_on: bool = False  # if rows are absent, read the rest of the history to learn whether they moved
    unsettled: bool = False  # read even the time that hasn't settled
    widest: bool = False  # in as few windows as the vendor allows
    ahead: int = 0  # also read this far past now
    back_to: int | None = None  # also read from here up to where the history begins

    @property
    def trigger(self) -> Trigger:
        if self.spans:
            return Trigger.RERUN
        if self.gaps_only:
            return Trigger.GAPS
        return Trigger.SWEEP if self.lookback else Trigger.PULL


class ParentRow(NamedTuple):
    value: str
    digest: str | None  # None where it is gone
    as_sent: str | int


@dataclass(frozen=True)
class Window:
    span: Span
    kind: WindowKind = WindowKind.TIMED
    is_wide: bool = False  # wider than `step`, so the system may refuse it
    parents: tuple[ParentRow, ...] = ()

    @property
    def covers(self) -> bool:
        """Whether its verdict stands for its time."""
        return self.kind not in (WindowKind.BEYOND, WindowKind.DETAILS)


@dataclass(frozen=True)
class Planner:
    settings: WindowSettings | None
    calendar: Calendar
    coverage: Coverage
    now: int
    breaks: Sequence[Span] = ()  # in the running balance: gaps too, though their reads were complete

    def in_steps_of(self, step: int) -> "Planner":
        assert self.settings
        return replace(
            self, settings=self.settings.model_copy(update={"step": min(max(step, self.settings.step), 200 * YEAR)})
        )

    def beyond(self, span: Span) -> list[Window]:
        settings = self.in_steps_of(200 * YEAR).settings
        assert settings
        steps = self._steps(settings, Span(self.calendar.floor(span.start), self.calendar.ceil(span.end)))
        return [Window(step, WindowKind.BEYOND, is_wide=True) for step in steps]

    def plan(self, order: Order, *, back_off: bool = False) -> list[Window]:
        gaps = self._gaps_to_retry(order, back_off)
        gaps += self._breaks_beside(gaps)
        if self.settings is None:
            return [self._whole] if gaps or not order.gaps_only else []
        spans = self._spans(self.settings, order, gaps)
        if self.settings.initial and spans and spans[0].start <= BEGINNING:
            return [self._whole]
        if spans and not self.calendar.has_end:  # a request that says only "since" reads on to now
            spans = [Span(spans[0].start, self.now)]
        return self._cut_up(self.settings, spans, order)

    def _breaks_beside(self, gaps: list[Span]) -> list[Span]:
        history = Span(self.coverage.origin, self.now)
        return [part for span in merged(self.breaks) for part in span.within(history).without(gaps)]

    def _cut_up(self, settings: WindowSettings, spans: list[Span], order: Order) -> list[Window]:
        windows: dict[Window, None] = {}
        for span in spans:
            for window in self._windows(settings, span, order.unsettled):
                windows[replace(window, is_wide=order.widest)] = None
                if len(windows) > limits.WINDOWS:
                    raise UsageError(Gap.too_many_windows(limits.WINDOWS))
        return list(windows)

    def _spans(self, settings: WindowSettings, order: Order, gaps: list[Span]) -> list[Span]:
        named = merged(order.spans)
        if order.gaps_only:  # a range then narrows the gaps
            return _parts_within(gaps, named or [ALL_TIME])
        wanted = named or self._fresh(settings, order.lookback)
        if order.spans:
            return wanted
        # Gaps keep their own windows, so that a stubborn one doesn't take new time down with it.
        return sorted([*wanted, *(part for gap in gaps for part in gap.without(wanted))])

    def _gaps_to_retry(self, order: Order, back_off: bool) -> list[Span]:
        gaps = [gap for gap in self.coverage.open_gaps if gap.status is not Status.EXPIRED]
        if not back_off:
            return _spans_of(gaps)
        if order.gaps_only:
            return _spans_of([gap for gap in gaps if gap.is_due(self.now)])
        # A scheduled catch-up retries only an outage that has lasted until now. Older gaps have their own schedule.
        return [span for span in _outages(gaps) if span.end >= self.coverage.frontier]

    @property
    def _whole(self) -> Window:
        closed = self.calendar.floor(self.now - self.settings.settle) if self.settings else self.now
        return Window(Span(BEGINNING, closed), WindowKind.WHOLE)

    def _fresh(self, settings: WindowSettings, lookback: int) -> list[Span]:
        coverage = self.coverage
        start = min(min(coverage.closed_until, self.now) - settings.overlap, self.now - lookback)
        unfinished = coverage.spans(Span(coverage.origin, self.now), Status.OPEN)
        return merged([Span(max(coverage.origin, start), self.now), *unfinished])

    def _windows(self, settings: WindowSettings, span: Span, unsettled: bool) -> Iterator[Window]:
        calendar = self.calendar
        start, settled = calendar.floor(span.start), self.now - settings.settle
        if settings.max_age:
            # The margin is for the time that passes between planning a request and making it.
            oldest = self.now - settings.max_age + min(5 * MINUTE, settings.max_age // 20)
            earliest = calendar.ceil(oldest)
            while calendar.widened(Span(earliest, earliest + 1)).start < oldest:
                earliest = calendar.after(earliest + (5 * MINUTE if calendar.tick < MINUTE < earliest - oldest else 0))
            lost = self.coverage.spans(
                Span(start, min(span.end, earliest)), Status.UNREAD, Status.OPEN, Status.GAP, Status.FAILED
            )
            yield from (Window(part, WindowKind.EXPIRED) for part in lost)
            start = max(start, earliest)
        closed = calendar.floor(settled)
        end = calendar.ceil(min(span.end, self.now))
        yield from map(Window, self._steps(settings, Span(start, min(end, closed))))
        # A day or period that hasn't ended is read for its rows, and read again until it has.
        still_open = Span(max(start, closed), min(end, self.now if unsettled else settled))
        if calendar.tick >= MINUTE or (unsettled and settings.settle):
            yield from (Window(part, WindowKind.OPEN) for part in self._steps(settings, still_open))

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


def _parts_within(gaps: list[Span], ranges: list[Span]) -> list[Span]:
    return [gap.within(span) for gap in gaps for span in ranges if gap.overlaps(span)]


def _outages(gaps: list[Stretch]) -> list[Span]:
    """An outage leaves a failed window for each run that met it. Together they are one stretch to read."""
    return merged(gap.span for gap in gaps if gap.status is not Status.GAP)


def _spans_of(gaps: list[Stretch]) -> list[Span]:
    return _outages(gaps) + [gap.span for gap in gaps if gap.status is Status.GAP]


def halved(window: Window, calendar: Calendar) -> tuple[Window, Window] | None:
    if window.kind not in (WindowKind.TIMED, WindowKind.BEYOND) or calendar.periodic or not calendar.has_end:
        return None
    start, end = window.span
    middle = calendar.floor((start + end) // 2)
    if middle <= start:
        return None
    return replace(window, span=Span(start, middle)), replace(window, span=Span(middle, end))
