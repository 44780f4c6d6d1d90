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
    was_withdrawn: bool = False  # the target has voided or deleted a document of its key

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
    if last and _may_lack_lines(row, payload, last):
        return _resume(row, payload, last, overdue, policy)
    if in_target and not row.is_update:
        return _already_there(last)
    if not last or last.event is Event.UNSENT:
        return Decision(Do.SEND)
    return _after_a_write(row, last, payload.digest != last.digest, overdue, policy)


def _already_there(last: Last | None) -> Decision:
    has_just_arrived = last and last.steps == 1 and last.event is not Event.CONFIRMED
    return Decision(Do.WAIT, Waiting.in_target(), record=Event.CONFIRMED if has_just_arrived else None)


def _may_lack_lines(row: Candidate, payload: Payload, last: Last) -> bool:
    if row.document is None:
        return last.midway
    awaits_count = payload.is_counted and last.landed == last.steps and last.event is not Event.CONFIRMED
    return last.may_lack_lines or awaits_count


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


def _finish_by_hand(why: Message, row: Candidate, policy: Policy, record: Event | None = None) -> Decision:
    return Decision(Do.HOLD, Hold.finish_by_hand(why, policy.delivery, row.key), record=record)


def _resume(row: Candidate, payload: Payload, last: Last, overdue: bool, policy: Policy) -> Decision:
    """The header has gone, and some detail rows may not have."""
    # With no `arrived`, the target may be one that lists a document only once it is whole.
    if row.document is None and (payload.is_counted or row.was_withdrawn):
        return _without_document(row, overdue, policy)
    if payload.digest != last.digest:
        return Decision(Do.SEND) if policy.idempotent else _finish_by_hand(Why.changed_midway(), row, policy)
    resume = _resume_by_count if payload.is_counted else _resume_uncounted
    decision = resume(row, payload, last, overdue, policy)
    if decision.action is Do.SEND and row.was_withdrawn:  # the header's reply may name the withdrawn one
        return _finish_by_hand(Why.replaced(), row, policy)
    return decision


def _without_document(row: Candidate, overdue: bool, policy: Policy) -> Decision:
    if not (overdue or row.was_withdrawn):
        return Decision(Do.WAIT, Waiting.not_listed_yet())
    if not overdue:
        return _hold(Hold.within_grace(policy.delivery))
    said = Hold.never_listed if row.was_withdrawn else Hold.perhaps_a_draft
    return Decision(Do.SEND) if policy.resend else _hold(said(policy.delivery, row.key))


def _resume_uncounted(row: Candidate, _: Payload, last: Last, overdue: bool, policy: Policy) -> Decision:
    if last.event is Event.REFUSED and not policy.by_hand:
        return _hold(Hold.batch_refused(last.step, last.said, policy.delivery))
    if not last.in_doubt or policy.idempotent or (policy.resend and overdue):
        return Decision(Do.SEND, step=max(last.landed, 1))
    if last.step == 0:
        return _hold(Hold.header_unknown(policy.delivery, row.key))
    return _hold(Hold.batch_unknown(last.step, policy.delivery, row.key))


def _resume_by_count(row: Candidate, payload: Payload, last: Last, overdue: bool, policy: Policy) -> Decision:
    acknowledged = payload.details_before(max(last.landed, 1))
    if row.arrived is None or row.arrived < acknowledged:
        return _short_of_lines(row, last, overdue, policy)
    whole = Decision(Do.WAIT, Waiting.in_target(), record=Event.CONFIRMED)
    if last.landed == payload.steps:
        return whole
    boundaries = {payload.details_before(each): each for each in range(1, payload.steps + 1)}
    if (shown := boundaries.get(row.arrived)) is None:
        return _finish_by_hand(Why.odd_lines(row.arrived), row, policy)
    if held := _against_the_lines(row, row.arrived, payload, last, policy):
        return held
    if shown == payload.steps:
        return whole
    return _retry_batch(row, last, overdue, policy) if shown == last.step else Decision(Do.SEND, step=shown)


def _short_of_lines(row: Candidate, last: Last, overdue: bool, policy: Policy) -> Decision:
    if not overdue and last.event is not Event.SHORT:
        return Decision(Do.WAIT, Waiting.not_listed_yet())
    return _finish_by_hand(Why.lines_not_shown(), row, policy, None if last.may_lack_lines else Event.SHORT)


def _retry_batch(row: Candidate, last: Last, overdue: bool, policy: Policy) -> Decision:
    if last.event is Event.REFUSED and not policy.by_hand:
        return _hold(Hold.batch_refused(last.step, last.said, policy.delivery))
    if last.in_doubt and not policy.idempotent:
        return _after_doubt(row, last, last.step, overdue, policy)
    return Decision(Do.SEND, step=last.step)


def _against_the_lines(row: Candidate, arrived: int, payload: Payload, last: Last, policy: Policy) -> Decision | None:
    """Holds the row unless the lines that the target shows are the payload's first ones.

    A clerk may have entered any of them by hand, so each one beyond those that were acknowledged must be recognised.
    Where the target gives only a count, that is believed if it is of all the lines, or of no more than were sent.
    """
    recognised = payload.lines_among(row.shown)
    first = recognised[:arrived]
    if any(recognised[arrived:]) and not (all(first) and arrived <= _lines_sent(payload, last)):
        return _finish_by_hand(Why.other_lines(arrived), row, policy)
    if row.shown:
        are_own = all(first[payload.details_before(max(last.landed, 1)) :])
    else:
        are_own = arrived <= _lines_sent(payload, last) or arrived == payload.lines
    return None if are_own or policy.resend else _hold(Hold.unknown_lines(arrived, policy.delivery, row.key))


def _lines_sent(payload: Payload, last: Last) -> int:
    return payload.details_before(max(last.landed + last.in_doubt, 1))
