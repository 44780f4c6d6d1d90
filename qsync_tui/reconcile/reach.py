"""From the two sides' coverage to what their reads can vouch for."""

from qsync_tui.api.kinds import Status
from qsync_tui.config.arrival import Arrival
from qsync_tui.grammars.spans import BEGINNING, FOREVER, Span
from qsync_tui.grammars.times import MINUTE, show_span
from qsync_tui.pull.coverage import Coverage, Stretch
from qsync_tui.reconcile.terms import Reach, Shadow

READ_TOGETHER = 30 * MINUTE  # rows without a time: how far apart the two sides' reads may be


def reach_of(
    arrival: Arrival, source: Coverage, target: Coverage, start: int | None, end: int | None, now: int
) -> Reach:
    grace = arrival.settings.grace
    picked = Span(source.origin if start is None else start, FOREVER if end is None else end)
    first = picked.start or target.origin
    if end is None:
        vouched = Span(first, min(source.closed_until, arrival.due_before(target.closed_until)))
        timeless = Span(first, max(vouched.end, arrival.due_before(source.closed_until - READ_TOGETHER), first + 1))
        pending = vouched.end, source.closed_until
    else:
        vouched = timeless = Span(first, end)
        pending = arrival.due_before(now), FOREVER

    def shadow(strategy: str, gap: Stretch, start: int, end: int) -> Shadow:
        return Shadow(Span(start, end), strategy, show_span(gap.span, arrival.zone), _was_read(gap), gap.start)

    # Time that was never read hides only what could lie in it; a failed read is blamed for `grace` on both sides.
    target_shadows = [
        shadow(arrival.settings.target.strategy, gap, arrival.due_before(gap.start), gap.end + grace * _was_read(gap))
        for gap in _incomplete(target)
    ]
    source_shadows = [
        shadow(
            arrival.settings.source.strategy,
            gap,
            gap.start - grace * _was_read(gap),
            gap.end if gap.end <= source.origin else arrival.deadline(gap.end),
        )
        for gap in _incomplete(source)
    ]
    needed = Span(first, arrival.deadline(vouched.end)) if not vouched.empty else vouched
    return Reach(picked, vouched, needed, timeless, *pending, target_shadows, source_shadows)


def _was_read(stretch: Stretch) -> bool:
    return stretch.status not in (Status.UNREAD, Status.OPEN)


def _incomplete(coverage: Coverage) -> list[Stretch]:
    parts = coverage.over(Span(BEGINNING, coverage.origin)) + coverage.over(Span(coverage.origin, FOREVER))
    return [stretch for stretch in parts if stretch.status is not Status.COMPLETE]
