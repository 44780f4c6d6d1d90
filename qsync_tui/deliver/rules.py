"""Whether a row may be sent now. Pure, and the whole of the rule against writing twice."""

from dataclasses import dataclass
from typing import Literal

from qsync_tui.deliver.parcel import Parcel

# `intent` with nothing after it means a crash: as good as `unknown`. `unseen` was acknowledged, and never showed up.
Event = Literal["intent", "acknowledged", "refused", "unknown", "unsent", "confirmed", "unseen"]


@dataclass(frozen=True)
class Last:
    """The last thing that the outbox says of a key."""

    event: Event
    step: int
    steps: int
    digest: str
    made_at: int
    detail: str | None = None

    @property
    def in_doubt(self) -> bool:
        return self.event in ("intent", "unknown")

    @property
    def done(self) -> bool:
        return self.event in ("acknowledged", "confirmed")


@dataclass(frozen=True)
class Evidence:
    """What a read of the target that this very run made can vouch for."""

    complete: bool  # from before the row's time up to the read
    read_at: int
    in_target: bool
    details_arrived: int | None = None


@dataclass(frozen=True)
class Policy:
    grace: int
    idempotent: bool
    by_hand: bool
    resend: bool  # the operator named the key, and says that it must go again


@dataclass(frozen=True)
class Decision:
    action: Literal["send", "hold", "wait"]
    reason: str = ""
    step: int = 0  # where sending starts
    record: Event | None = None  # what the read has shown


def decide(parcel: Parcel, last: Last | None, seen: Evidence, policy: Policy) -> Decision:
    if not seen.complete:
        return Decision("hold", "a gap in the target could hide it")
    if last is None:
        return Decision("send")
    overdue = seen.read_at >= last.made_at + policy.grace
    changed = parcel.digest != last.digest
    midway = last.event != "unseen" and 0 < last.step + last.done < last.steps
    if midway or (last.in_doubt and seen.in_target and last.steps > 1):
        return _resume(parcel, last, seen, policy, overdue)
    if last.event == "unsent" or (policy.idempotent and (changed or last.in_doubt)):
        return Decision("send")
    if last.event == "refused":
        retry = changed or policy.by_hand
        return Decision("send") if retry else Decision("hold", f"the target refused it: {last.detail}")
    if last.in_doubt:
        return Decision("send") if overdue else Decision("hold", "its last outcome is unknown, and grace hasn't passed")
    if last.event != "unseen" and not overdue:
        return Decision("wait", "acknowledged, and not listed yet")
    if policy.resend:
        return Decision("send")
    if seen.in_target:
        return Decision("wait", "already sent as it is now")
    reason = "acknowledged, but not in the target; look there, then use --resend"
    return Decision("hold", reason, record=None if last.event == "unseen" else "unseen")


def _resume(parcel: Parcel, last: Last, seen: Evidence, policy: Policy, overdue: bool) -> Decision:
    """The header is in the target, and some detail rows may not be."""
    if parcel.digest != last.digest:
        restart = policy.idempotent
        return (
            Decision("send") if restart else Decision("hold", "it changed midway; finish it by hand, then use --done")
        )
    if last.done or (last.in_doubt and last.step == 0):
        return Decision("send", step=last.step + 1, record=None if last.done else "confirmed")
    if last.event == "refused" and not policy.by_hand:
        return Decision("hold", f"the target refused batch {last.step}: {last.detail}")
    if not last.in_doubt or policy.idempotent or (policy.resend and overdue):
        return Decision("send", step=last.step)
    if seen.details_arrived == parcel.details_before(last.step + 1):
        return Decision("send", step=last.step + 1, record="confirmed")
    if seen.details_arrived == parcel.details_before(last.step) and overdue:
        return Decision("send", step=last.step)
    return Decision("hold", f"the outcome of batch {last.step} is unknown; see batches.arrived, --resend and --done")
