"""What is known of each stretch of a strategy's time. The cursor and the gaps are derived from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo

import msgspec
from msgspec.structs import replace

from qsync_tui.api import pull_calls as api
from qsync_tui.api.kinds import Status
from qsync_tui.grammars.spans import Span, merged
from qsync_tui.grammars.times import HOUR, MINUTE, local
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.pull_sentences import Gap

GAPS = (Status.GAP, Status.FAILED, Status.EXPIRED, Status.UNREAD)


class Stretch(msgspec.Struct, frozen=True, omit_defaults=True):
    start: int
    end: int
    status: Status
    reason: Message | None = None
    window_id: int = 0
    facts: str = ""  # what an acceptance agreed to
    acceptance: int = 0
    attempts: int = 0
    tried: int = 0
    proven: bool = False  # only a reread failed; the earlier read still stands

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def is_due(self, now: int) -> bool:
        """For another try. One that was tried in the future was tried by a clock that was ahead."""
        return (
            not self.tried - HOUR <= now < self.tried + min(10 * MINUTE << min(max(self.attempts - 1, 0), 6), 6 * HOUR)
        )

    def described(self, zone: tzinfo) -> api.Stretch:
        return api.Stretch(local(self.start, zone), local(self.end, zone), self.status, self.reason)

    def cut_to(self, span: Span) -> "Stretch":
        return replace(self, start=max(self.start, span.start), end=min(self.end, span.end))


@dataclass(frozen=True)
class Coverage:
    origin: int  # where the strategy's history begins
    stretches: tuple[Stretch, ...] = ()

    def over(self, span: Span) -> list[Stretch]:
        """The stretches that make up `span`, unread ones included."""
        known = [stretch.cut_to(span) for stretch in self.stretches if stretch.span.overlaps(span)]
        unread = [
            Stretch(*hole, Status.UNREAD, Gap.never_read()) for hole in span.without(stretch.span for stretch in known)
        ]
        return sorted(known + unread, key=lambda stretch: stretch.start)

    @property
    def cursor(self) -> int | None:
        """The end of the unbroken run of complete windows."""
        cursor = None
        for stretch in self.over(Span(self.origin, self.frontier)):
            if stretch.status not in (Status.COMPLETE, Status.ACCEPTED) and not stretch.proven:
                break
            cursor = stretch.end
        return cursor

    @property
    def verdicts(self) -> list[Span | Stretch]:
        """All that it says, but for which read proved each complete part, and when."""
        complete = merged(each.span for each in self.stretches if each.status is Status.COMPLETE)
        return [*complete, *(each for each in self.stretches if each.status is not Status.COMPLETE)]

    @property
    def frontier(self) -> int:
        """How far reading has got, whatever the verdicts."""
        return max([self.origin, *(stretch.end for stretch in self.stretches)])

    @property
    def closed_until(self) -> int:
        return max([self.origin, *(stretch.end for stretch in self.stretches if stretch.status is not Status.OPEN)])

    @property
    def gaps(self) -> list[Stretch]:
        """Accepted ones included: they stay listed."""
        early = [stretch for stretch in self.stretches if stretch.start < self.origin and stretch.status in GAPS]
        stretches = [stretch.cut_to(Span(stretch.start, self.origin)) for stretch in early]
        stretches += self.over(Span(self.origin, self.frontier))
        return [stretch for stretch in stretches if stretch.status in (*GAPS, Status.ACCEPTED)]

    @property
    def open_gaps(self) -> list[Stretch]:
        return [gap for gap in self.gaps if gap.status is not Status.ACCEPTED]

    def proven_until(self, span: Span) -> int:
        """How far from its start `span` was already read whole."""
        unproven = (
            stretch.start for stretch in self.over(span) if stretch.status is not Status.COMPLETE and not stretch.proven
        )
        return next(unproven, span.end)

    def recording(self, new: Stretch) -> "Coverage":
        """The latest verdict wins, except as `_after` says."""
        beneath = self.over(new.span)
        if new.status in GAPS:  # a retry that came early doesn't lengthen the backoff
            new = replace(new, attempts=max(old.attempts + old.is_due(new.tried) for old in beneath))
        return self.replacing(new.span, [_after(old, new.cut_to(old.span)) for old in beneath])

    def reopened(self, span: Span) -> "Coverage":
        """What was read of `span` hadn't happened yet."""
        read = (stretch.cut_to(span) for stretch in self.stretches if stretch.span.overlaps(span))
        return self.replacing(span, [Stretch(stretch.start, stretch.end, Status.OPEN) for stretch in read])

    def weakened(self, doubt: Stretch) -> "Coverage":
        """With `doubt` in the place of whatever was complete there."""
        complete = (
            old for old in self.over(doubt.span) if old.status in (Status.COMPLETE, Status.OPEN, Status.ACCEPTED)
        )
        for old in complete:
            self = self.replacing(old.span, [doubt.cut_to(old.span)])
        return self

    def replacing(self, span: Span, stretches: Iterable[Stretch]) -> "Coverage":
        beside = [old.cut_to(part) for old in self.stretches for part in old.span.without([span])]
        joined: list[Stretch] = []
        for stretch in sorted([*beside, *stretches], key=lambda stretch: stretch.start):
            if stretch.status in (Status.COMPLETE, Status.OPEN):
                stretch = Stretch(stretch.start, stretch.end, stretch.status)
            if joined and joined[-1].end == stretch.start and _alike(joined[-1], stretch):
                stretch = replace(stretch, start=joined.pop().start)
            joined.append(stretch)
        return Coverage(self.origin, tuple(joined))

    def spans(self, within: Span, *statuses: Status) -> list[Span]:
        return merged(stretch.span for stretch in self.over(within) if stretch.status in statuses)


def _after(old: Stretch, new: Stretch) -> Stretch:
    was_proven = old.status is Status.COMPLETE or old.proven
    if old.status is Status.ACCEPTED and (
        new.status in (Status.FAILED, Status.EXPIRED) or new.facts == old.facts != ""
    ):
        return old
    if new.status is Status.EXPIRED and was_proven:
        return Stretch(old.start, old.end, Status.COMPLETE)
    return replace(new, proven=True) if new.status is Status.FAILED and was_proven else new


def _alike(first: Stretch, second: Stretch) -> bool:
    if first.status is second.status is Status.EXPIRED:
        return True
    return replace(first, start=0, end=0) == replace(second, start=0, end=0)
