"""Whether a row may be sent now. Pure, and the whole of the rule against writing twice."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from qsync_tui.api.kinds import Event
from qsync_tui.deliver.payload import Payload
from qsync_tui.display.sentences.delivering import Hold
from qsync_tui.messages import Message
from qsync_tui.spans import ALL_TIME, Span
from qsync_tui.store.outbox import Last

MOST_SENDS = 3


@dataclass
class Candidate:
    """A row that the target lacks, has an earlier version of, or has only part of."""

    key: str
    row_id: str | None = None
    time: int | None = None
    place: Span = ALL_TIME  # where the source serves it
    amount: str | None = None
    currency: str | None = None
    payload: Payload | None = None
    problem: Message | None = None  # why it has no payload, or must not go as it is
    near: Message | None = None  # what the target has that looks like it
    accepted_under: str | None = None  # a reconciliation that has left the config, perhaps by being renamed
    young: bool = False
    last: Last | None = None
    document: Any = None  # its row in the target
    is_update: bool = False
    arrived: int | None = None  # how many of its detail rows the target shows
    shown: frozenset[str] = frozenset()  # the values in those, where it lists them


@dataclass(frozen=True)
class Evidence:
    """What this very run has seen."""

    read_at: int
    unproven: Message | None = None  # why the target may have the row, unseen
    stale_source: Message | None = None  # why the source row may no longer be as it is staged
    keys_match: bool = True


@dataclass(frozen=True)
class Policy:
    grace: int
    idempotent: bool = False
    by_hand: bool = True
    named: bool = False  # the operator gave the key
    resend: bool = False  # and says that it must go


class Do(Enum):
    SEND = auto()
    HOLD = auto()  # until a person acts, or something changes
    WAIT = auto()  # all is well


@dataclass(frozen=True)
class Decision:
    action: Do
    reason: Message | None = None
    step: int = 0  # where sending starts
    record: Event | None = None  # what the read has shown


def _hold(reason: Message | None) -> Decision:
    return Decision(Do.HOLD, reason)


def decide(row: Candidate, seen: Evidence, policy: Policy) -> Decision:
    if row.young and policy.by_hand and not row.last:
        return Decision(Do.WAIT, Hold.pending())
    if row.problem or not row.payload:
        return _hold(row.problem)
    if seen.unproven:
        return _hold(seen.unproven)
    if not (seen.keys_match or policy.named or row.last):
        return _hold(Hold.nothing_matches())
    decision = _by_history(row, row.payload, seen, policy)
    if decision.action is not Do.SEND:
        return decision
    if not (seen.keys_match or policy.named or decision.step):
        return _hold(Hold.nothing_matches())
    if row.near and not (policy.resend or decision.step):
        return _hold(Hold.looks_present(row.near))
    if row.accepted_under and not (policy.named or decision.step):
        return _hold(Hold.once_accepted(row.accepted_under))
    return _hold(seen.stale_source) if seen.stale_source else decision


def _by_history(row: Candidate, payload: Payload, seen: Evidence, policy: Policy) -> Decision:
    last, in_target = row.last, row.document is not None
    overdue = not last or seen.read_at >= last.made_at + policy.grace
    if last and (last.midway or (last.in_doubt and in_target and last.steps > 1)):
        return _resume(row, payload, last, overdue, policy)
    if in_target and not row.is_update:
        return Decision(Do.WAIT, Hold.in_target())
    if not last or last.event is Event.UNSENT:
        return Decision(Do.SEND)
    changed = payload.digest != last.digest
    if policy.idempotent and (changed or last.in_doubt):
        return Decision(Do.SEND)
    if last.event is Event.REFUSED:
        return Decision(Do.SEND) if changed or policy.by_hand else _hold(Hold.refused(last.said))
    return _after_doubt(last, 0, overdue, policy) if last.in_doubt else _after_success(last, in_target, overdue, policy)


def _after_doubt(last: Last, step: int, overdue: bool, policy: Policy) -> Decision:
    if not overdue:
        return _hold(Hold.within_grace())
    return (
        Decision(Do.SEND, step=step)
        if last.sends < MOST_SENDS or policy.resend
        else _hold(Hold.sent_too_often(last.sends))
    )


def _after_success(last: Last, in_target: bool, overdue: bool, policy: Policy) -> Decision:
    if last.event is not Event.UNSEEN and not overdue:
        return Decision(Do.WAIT, Hold.not_listed_yet())
    if policy.resend:
        return Decision(Do.SEND)
    if in_target:
        return Decision(Do.WAIT, Hold.already_sent())
    return Decision(Do.HOLD, Hold.never_listed(), record=None if last.event is Event.UNSEEN else Event.UNSEEN)


def _resume(row: Candidate, payload: Payload, last: Last, overdue: bool, policy: Policy) -> Decision:
    """The header has gone, and some detail rows may not have."""
    if payload.digest != last.digest:
        return Decision(Do.SEND) if policy.idempotent else _hold(Hold.changed_midway())
    step = max(last.step + last.done, 1)  # the first that isn't known to have landed
    in_doubt = last.in_doubt and last.step > 0
    if payload.delivery.batches and payload.delivery.batches.arrived:
        return _resume_by_count(row, payload, last, step, overdue, policy)
    if last.event is Event.REFUSED and not policy.by_hand:
        return _hold(Hold.batch_refused(last.step, last.said))
    if not in_doubt or policy.idempotent or (policy.resend and overdue):
        return Decision(Do.SEND, step=step)
    return _hold(Hold.batch_unknown(last.step))


def _resume_by_count(
    row: Candidate, payload: Payload, last: Last, step: int, overdue: bool, policy: Policy
) -> Decision:
    boundaries = {payload.details_before(each): each for each in range(1, payload.steps + 1)}
    if row.arrived is None or row.arrived < payload.details_before(step):
        return _hold(Hold.lines_not_shown()) if overdue else Decision(Do.WAIT, Hold.not_listed_yet())
    if (shown := boundaries.get(row.arrived)) is None:
        return _hold(Hold.odd_lines(row.arrived))
    if shown == payload.steps:
        return Decision(Do.WAIT, Hold.in_target(), record=Event.CONFIRMED)
    if not _are_the_first(row.arrived, payload.lines_among(row.shown), payload.details_before(step + last.in_doubt)):
        return _hold(Hold.other_lines(row.arrived))
    if shown == last.step and last.event is Event.REFUSED and not policy.by_hand:
        return _hold(Hold.batch_refused(last.step, last.said))
    if shown == last.step and last.in_doubt and not policy.idempotent:
        return _after_doubt(last, shown, overdue, policy)
    return Decision(Do.SEND, step=shown)


def _are_the_first(arrived: int, recognised: list[bool], sent: int) -> bool:
    """A clerk may have added any of the lines. More than were sent count only if they are seen to be the next."""
    first, rest = recognised[:arrived], recognised[arrived:]
    return all(first) and not any(rest) if arrived > sent else all(first) or not any(rest)
