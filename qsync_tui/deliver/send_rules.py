"""Whether a row may be sent now. These plain functions are the whole of the rule against writing twice.

For a row that the target is proven to lack, with a grace of 30 minutes:

    its last write                       decision
    none                                 send, unless unexplained money could be this row
    refused                              send by hand or with another payload; else hold
    no answer, 10 minutes ago            hold: it may still land
    no answer, an hour ago               send again, three times at most
    acknowledged, 10 minutes ago         wait until the target lists it
    acknowledged an hour ago, unlisted   hold until a person says `--resend`
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from qsync_tui.api.kinds import Event
from qsync_tui.deliver.payload import Payload
from qsync_tui.grammars.spans import ALL_TIME, Span
from qsync_tui.store.outbox import Last
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.delivery_sentences import Hold, Waiting, Why

MOST_SENDS = 3


@dataclass(frozen=True)
class Objection:
    """Why a row may be booked already."""

    said: Message
    documents: tuple[str, ...] = ()  # accepting these lifts the objection


@dataclass
class Candidate:
    """A row that the target lacks, has an earlier version of, or has only part of."""

    key: str
    row_id: str | None = None
    row_hash: int | None = None
    time: int | None = None
    place: Span = ALL_TIME  # where the source serves it
    amount: str | None = None
    currency: str | None = None
    payload: Payload | None = None
    problem: Message | None = None  # why it has no payload, or must not go as it is
    objection: Objection | None = None  # which `--resend` overrules
    decided: Message | None = None  # that it was accepted or paired, which only undoing that lifts
    young: bool = False
    last: Last | None = None
    document: Any = None  # its row in the target
    is_update: bool = False
    arrived: int | None = None  # how many of its detail rows the target shows
    shown: frozenset[str] = frozenset()  # the values in those, where it lists them

    @property
    def may_have_landed(self) -> bool:
        """It was sent, and no answer said what became of it."""
        return bool(self.last and self.last.in_doubt)


@dataclass(frozen=True)
class Evidence:
    """What this very run has seen."""

    read_at: int
    unproven: Message | None = None  # why the target may have the row, unseen
    stale_source: Message | None = None  # why the source row may no longer be as it is staged
    keys_match: bool = True
    is_blind: bool = False  # the row's time lies in a gap of the target that will never be read


@dataclass(frozen=True)
class Policy:
    delivery: str
    grace: int
    idempotent: bool = False
    by_hand: bool = True
    named: bool = False  # the operator gave the key
    resend: bool = False  # the operator says that it must go again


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
    documents: tuple[str, ...] = ()
    holds_the_rest: bool = False  # its reason is about the run, so there is no use in looking at many more rows


def _hold(reason: Message | None, *, holds_the_rest: bool = False) -> Decision:
    return Decision(Do.HOLD, reason, holds_the_rest=holds_the_rest)


def decide(row: Candidate, seen: Evidence, policy: Policy) -> Decision:
    if row.young and policy.by_hand and not row.last:
        return Decision(Do.WAIT, Waiting.pending())
    if row.problem or not row.payload:
        return _hold(row.problem)
    if seen.unproven:
        return _hold(seen.unproven, holds_the_rest=True)
    decision = _by_history(row, row.payload, seen, policy)
    if decision.action is not Do.SEND:
        return decision
    return _against_sending(row, decision.step, seen, policy) or decision


def _against_sending(row: Candidate, step: int, seen: Evidence, policy: Policy) -> Decision | None:
    if step == 0 and (held := _against_a_new_document(row, seen, policy)):
        return held
    return _hold(seen.stale_source, holds_the_rest=True) if seen.stale_source else None


def _against_a_new_document(row: Candidate, seen: Evidence, policy: Policy) -> Decision | None:
    if not (seen.keys_match or policy.named):
        return _hold(Hold.nothing_matches(policy.delivery), holds_the_rest=True)
    if row.decided:
        return _hold(row.decided)
    if policy.resend:
        return None
    if seen.is_blind:
        return _hold(Hold.blind_time(policy.delivery, row.key))
    return Decision(Do.HOLD, row.objection.said, documents=row.objection.documents) if row.objection else None


def _by_history(row: Candidate, payload: Payload, seen: Evidence, policy: Policy) -> Decision:
    last = row.last
    in_target = row.document is not None
    overdue = not last or seen.read_at >= last.made_at + policy.grace
    if last and _may_lack_lines(last, in_target):
        return _resume(row, payload, last, overdue, policy)
    if in_target and not row.is_update:
        return _already_there(last)
    if not last or last.event is Event.UNSENT:
        return Decision(Do.SEND)
    return _after_a_write(row, last, payload.digest != last.digest, overdue, policy)


def _already_there(last: Last | None) -> Decision:
    has_just_arrived = last and last.steps == 1 and last.event is not Event.CONFIRMED
    return Decision(Do.WAIT, Waiting.in_target(), record=Event.CONFIRMED if has_just_arrived else None)


def _may_lack_lines(last: Last, in_target: bool) -> bool:
    return last.midway or (last.in_doubt and in_target and last.steps > 1)


def _after_a_write(row: Candidate, last: Last, changed: bool, overdue: bool, policy: Policy) -> Decision:
    if policy.idempotent and (changed or last.in_doubt):
        return Decision(Do.SEND)
    if last.event is Event.REFUSED:
        return Decision(Do.SEND) if changed or policy.by_hand else _hold(Hold.refused(last.said, policy.delivery))
    if last.in_doubt:
        return _after_doubt(row, last, 0, overdue, policy)
    return _after_success(row, last, overdue, policy)


def _after_doubt(row: Candidate, last: Last, step: int, overdue: bool, policy: Policy) -> Decision:
    if not overdue:
        return _hold(Hold.within_grace(policy.delivery))
    if last.sends < MOST_SENDS or policy.resend:
        return Decision(Do.SEND, step=step)
    return _hold(Hold.sent_too_often(last.sends, policy.delivery, row.key))


def _after_success(row: Candidate, last: Last, overdue: bool, policy: Policy) -> Decision:
    if last.event is not Event.UNSEEN and not overdue:
        return Decision(Do.WAIT, Waiting.not_listed_yet())
    if policy.resend:
        return Decision(Do.SEND)
    if row.document is not None:
        return Decision(Do.WAIT, Waiting.already_sent())
    record = None if last.event is Event.UNSEEN else Event.UNSEEN
    return Decision(Do.HOLD, Hold.never_listed(policy.delivery, row.key), record=record)


def _finish_by_hand(why: Message, row: Candidate, policy: Policy) -> Decision:
    return _hold(Hold.finish_by_hand(why, policy.delivery, row.key))


def _resume(row: Candidate, payload: Payload, last: Last, overdue: bool, policy: Policy) -> Decision:
    """The header has gone, and some detail rows may not have."""
    if payload.digest != last.digest:
        return Decision(Do.SEND) if policy.idempotent else _finish_by_hand(Why.changed_midway(), row, policy)
    step = max(last.step + last.done, 1)  # the first that isn't known to have landed
    if payload.delivery.batches and payload.delivery.batches.arrived:
        return _resume_by_count(row, payload, last, step, overdue, policy)
    return _resume_uncounted(row, last, step, overdue, policy)


def _resume_uncounted(row: Candidate, last: Last, step: int, overdue: bool, policy: Policy) -> Decision:
    if last.event is Event.REFUSED and not policy.by_hand:
        return _hold(Hold.batch_refused(last.step, last.said, policy.delivery))
    in_doubt = last.in_doubt and last.step > 0
    if not in_doubt or policy.idempotent or (policy.resend and overdue):
        return Decision(Do.SEND, step=step)
    return _hold(Hold.batch_unknown(last.step, policy.delivery, row.key))


def _resume_by_count(
    row: Candidate, payload: Payload, last: Last, step: int, overdue: bool, policy: Policy
) -> Decision:
    if row.arrived is None or row.arrived < payload.details_before(step):
        if overdue:
            return _finish_by_hand(Why.lines_not_shown(), row, policy)
        return Decision(Do.WAIT, Waiting.not_listed_yet())
    boundaries = {payload.details_before(each): each for each in range(1, payload.steps + 1)}
    if (shown := boundaries.get(row.arrived)) is None:
        return _finish_by_hand(Why.odd_lines(row.arrived), row, policy)
    if shown == payload.steps:
        return Decision(Do.WAIT, Waiting.in_target(), record=Event.CONFIRMED)
    if not _are_the_first(row.arrived, payload.lines_among(row.shown), payload.details_before(step + last.in_doubt)):
        return _finish_by_hand(Why.other_lines(row.arrived), row, policy)
    return _retry_batch(row, last, overdue, policy) if shown == last.step else Decision(Do.SEND, step=shown)


def _retry_batch(row: Candidate, last: Last, overdue: bool, policy: Policy) -> Decision:
    if last.event is Event.REFUSED and not policy.by_hand:
        return _hold(Hold.batch_refused(last.step, last.said, policy.delivery))
    if last.in_doubt and not policy.idempotent:
        return _after_doubt(row, last, last.step, overdue, policy)
    return Decision(Do.SEND, step=last.step)


def _are_the_first(arrived: int, recognised: list[bool], sent: int) -> bool:
    """Whether the lines that the target shows are the payload's first ones.

    A clerk may have entered any of them by hand, so where it shows more than were sent, each must be recognised.
    """
    first = recognised[:arrived]
    rest = recognised[arrived:]
    return all(first) and not any(rest) if arrived > sent else all(first) or not any(rest)
