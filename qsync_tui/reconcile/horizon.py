"""What the two sides' reads can vouch for: which rows are too young to judge, and which a gap may hide."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

from qsync_tui.config.settings import Reconciliation
from qsync_tui.cron import next_slot, previous_slot
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.spans import ALL_TIME, BEGINNING, FOREVER, Span
from qsync_tui.times import DAY, MINUTE, show_span

_READ_TOGETHER = 30 * MINUTE  # rows without a time: how far apart the two sides' reads may be

Shadows = Sequence[tuple[Span, str]]  # the row times that each gap may hide, and the gap in words


@dataclass(frozen=True)
class Horizon:
    picked: Span = ALL_TIME
    vouched: Span = ALL_TIME
    target_needed: Span = ALL_TIME
    timeless: Span = ALL_TIME  # when a row without a time may have happened
    source_pending_from: int = FOREVER
    target_pending_from: int = FOREVER
    target_shadows: Shadows = ()
    source_shadows: Shadows = ()
    source_read_at: int = FOREVER

    def latest_time(self, staged: int | None) -> int | None:
        """For a target row without a time: one first seen long after the source's last read may be newer than it."""
        return staged if staged is not None and staged - _READ_TOGETHER > self.source_read_at else None

    def gap_hiding(self, shadows: Shadows, time: int | None) -> str | None:
        span = self.timeless if time is None else Span(time, time + 1)
        return next((words for shadow, words in shadows if shadow.overlaps(span)), None)


@dataclass(frozen=True)
class Arrival:
    """How long a source row may take to reach the target."""

    settings: Reconciliation
    zone: tzinfo

    def deadline(self, time: int) -> int:
        writer = self.settings.writer_crontab
        written = next_slot(writer, time - 1, self.zone) if writer and time < FOREVER else time
        return min(written + self.settings.grace, FOREVER)

    def due_before(self, instant: int) -> int:
        """Rows older than this should have arrived by `instant`."""
        writer, latest = self.settings.writer_crontab, instant - self.settings.grace
        return previous_slot(writer, latest, self.zone) if writer and latest > 366 * DAY else latest


def horizon_of(
    arrival: Arrival, source: Coverage, target: Coverage, start: int | None, end: int | None, now: int
) -> Horizon:
    grace = arrival.settings.grace
    picked = Span(source.origin if start is None else start, FOREVER if end is None else end)
    first = picked.start or target.origin
    if end is None:
        vouched = Span(first, min(source.closed_until, arrival.due_before(target.closed_until)))
        timeless = Span(first, max(vouched.end, arrival.due_before(source.closed_until - _READ_TOGETHER), first + 1))
        pending = vouched.end, source.closed_until
    else:
        vouched = timeless = Span(first, end)
        pending = arrival.due_before(now), FOREVER

    def in_words(name: str, gap: Stretch) -> str:
        state = "hasn't been read" if _is_unread(gap) else f"is not complete ({gap.status})"
        return f"{name} {show_span(gap.span, arrival.zone)} {state}"

    # Time that was never read hides only what could lie in it; a failed read is blamed for `grace` on both sides.
    target_shadows = [
        (
            Span(arrival.due_before(gap.start), gap.end + (0 if _is_unread(gap) else grace)),
            in_words(arrival.settings.target.strategy, gap),
        )
        for gap in _incomplete(target)
    ]
    source_shadows = [
        (
            Span(
                gap.start - (0 if _is_unread(gap) else grace),
                gap.end if gap.end <= source.origin else arrival.deadline(gap.end),
            ),
            in_words(arrival.settings.source.strategy, gap),
        )
        for gap in _incomplete(source)
    ]
    needed = Span(first, arrival.deadline(vouched.end)) if not vouched.empty else vouched
    return Horizon(picked, vouched, needed, timeless, *pending, target_shadows, source_shadows)


def _is_unread(stretch: Stretch) -> bool:
    return stretch.status in ("unread", "open")


def _incomplete(coverage: Coverage) -> list[Stretch]:
    parts = coverage.over(Span(BEGINNING, coverage.origin)) + coverage.over(Span(coverage.origin, FOREVER))
    return [stretch for stretch in parts if stretch.status != "complete"]
