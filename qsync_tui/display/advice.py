"""The next step for each kind and cause. A test fails when one has none."""

from typing import assert_never

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.finding_sentences import Step

_RESPELLED = (
    Cause.WHITESPACE,
    Cause.QUOTING,
    Cause.ACCENT,
    Cause.FULL_WIDTH,
    Cause.DASH,
    Cause.CASE,
    Cause.LEADING_ZEROS,
    Cause.PRECISION,
)
_MATCHED = (Cause.BY_KEY, Cause.BY_HAND, Cause.BY_LIST, Cause.BY_SUM, Cause.BY_RULE, Cause.BY_TOTAL, Cause.BY_REVERSAL)
_BY_CAUSE = {
    **dict.fromkeys(_RESPELLED, Step.altered),
    **dict.fromkeys(_MATCHED, Step.nothing),
    Cause.UNKNOWN: Step.extra,
    Cause.UNMAPPED: Step.map,
    Cause.SOURCE: Step.no_key,
    Cause.TARGET: Step.no_key,
    Cause.TARGET_GAP: Step.target_gap,
    Cause.SOURCE_GAP: Step.source_gap,
    Cause.WAS_UNMAPPED: Step.deliver,
    Cause.DELIVERY_FAILED: Step.refused,
    Cause.DELETED_AT_SOURCE: Step.deleted,
    Cause.MERGED: Step.merged,
    Cause.LIKELY_PRESENT: Step.likely_present,
    Cause.AMBIGUOUS: Step.ambiguous,
    Cause.REPLAYED: Step.replayed,
    Cause.PAID_TWICE: Step.paid_twice,
    Cause.CONFLICTING: Step.conflicting,
    Cause.OUT_OF_SCOPE: Step.half_in_scope,
    Cause.UNKNOWN_KEY: Step.unknown_key,
    Cause.SPLIT: Step.split,
    Cause.VALUE: Step.value,
    Cause.STALE: Step.stale,
    Cause.TIMEZONE: Step.timezone,
    Cause.CURRENCY: Step.currency,
    Cause.SCALE: Step.scale,
    Cause.SIGN: Step.sign,
    Cause.ROUNDING: Step.rounding,
    Cause.UNREADABLE: Step.unreadable,
}
# These come before the cause's own.
_BY_KIND_AND_CAUSE = {
    (Kind.MISSING, Cause.UNKNOWN): Step.missing,
    (Kind.MISSING, Cause.UNMAPPED): Step.map_then_deliver,
    **{(Kind.DUPLICATE, cause): Step.respelled_copy for cause in _RESPELLED},
}


def next_step(kind: Kind, cause: Cause) -> Message:
    match kind:
        case Kind.MISSING | Kind.EXTRA | Kind.DUPLICATE | Kind.MISMATCH | Kind.ALTERED_KEY | Kind.DELETED | Kind.NO_KEY:
            said = _BY_KIND_AND_CAUSE.get((kind, cause), _BY_CAUSE[cause])
            return said()
        case Kind.PENDING:
            return Step.wait()
        case Kind.OUT_OF_SCOPE | Kind.TOLERANCE | Kind.FEE | Kind.TIMING | Kind.MOVED | Kind.MATCHED:
            return Step.nothing()
    assert_never(kind)
