"""The next step for each kind and cause. mypy fails here when one has none."""

from typing import assert_never

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.wording.messages import Message, Sentence
from qsync_tui.wording.sentences.finding_sentences import Step


def next_step(kind: Kind, cause: Cause) -> Message:
    match kind:
        case Kind.MISSING | Kind.EXTRA | Kind.DUPLICATE | Kind.MISMATCH | Kind.ALTERED_KEY | Kind.DELETED | Kind.NO_KEY:
            return _of_finding(kind, cause)()
        case Kind.PENDING:
            return Step.wait()
        case Kind.OUT_OF_SCOPE | Kind.TOLERANCE | Kind.FEE | Kind.TIMING | Kind.MOVED | Kind.MATCHED:
            return Step.nothing()
    assert_never(kind)


def _of_finding(kind: Kind, cause: Cause) -> Sentence:  # noqa: C901 (a table)
    match cause:
        case Cause.UNKNOWN:
            return Step.missing if kind is Kind.MISSING else Step.extra
        case Cause.UNMAPPED:
            return Step.map_then_deliver if kind is Kind.MISSING else Step.map
        case (
            Cause.WHITESPACE
            | Cause.QUOTING
            | Cause.ACCENT
            | Cause.FULL_WIDTH
            | Cause.DASH
            | Cause.CASE
            | Cause.LEADING_ZEROS
            | Cause.PRECISION
        ):
            return Step.respelled_copy if kind is Kind.DUPLICATE else Step.altered
        case Cause.SOURCE | Cause.TARGET:
            return Step.no_key
        case (
            Cause.BY_KEY
            | Cause.BY_HAND
            | Cause.BY_LIST
            | Cause.BY_SUM
            | Cause.BY_RULE
            | Cause.BY_TOTAL
            | Cause.BY_REVERSAL
        ):
            return Step.nothing
        case Cause.TARGET_GAP:
            return Step.target_gap
        case Cause.SOURCE_GAP:
            return Step.source_gap
        case Cause.WAS_UNMAPPED:
            return Step.deliver
        case Cause.DELIVERY_FAILED:
            return Step.refused
        case Cause.DELETED_AT_SOURCE:
            return Step.deleted
        case Cause.MERGED:
            return Step.merged
        case Cause.LIKELY_PRESENT:
            return Step.likely_present
        case Cause.AMBIGUOUS:
            return Step.ambiguous
        case Cause.REPLAYED:
            return Step.replayed
        case Cause.PAID_TWICE:
            return Step.paid_twice
        case Cause.CONFLICTING:
            return Step.conflicting
        case Cause.OUT_OF_SCOPE:
            return Step.half_in_scope
        case Cause.UNKNOWN_KEY:
            return Step.unknown_key
        case Cause.SPLIT:
            return Step.split
        case Cause.VALUE:
            return Step.value
        case Cause.STALE:
            return Step.stale
        case Cause.TIMEZONE:
            return Step.timezone
        case Cause.CURRENCY:
            return Step.currency
        case Cause.SCALE:
            return Step.scale
        case Cause.SIGN:
            return Step.sign
        case Cause.ROUNDING:
            return Step.rounding
        case Cause.UNREADABLE:
            return Step.unreadable
    assert_never(cause)
