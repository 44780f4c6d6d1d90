"""The names that facts are filed under. Their values are what JSON and the database hold."""

from enum import StrEnum, auto


class Entry(StrEnum):
    """What a name in the config stands for."""

    STRATEGY = auto()
    RECONCILIATION = auto()
    DELIVERY = auto()
    MAPPING = auto()
    VENDOR = auto()


class Role(StrEnum):
    SOURCE = auto()
    TARGET = auto()

    @property
    def other(self) -> "Role":
        return Role.TARGET if self is Role.SOURCE else Role.SOURCE


class Kind(StrEnum):
    MISSING = auto()
    DUPLICATE = auto()
    ALTERED_KEY = auto()
    MISMATCH = auto()
    EXTRA = auto()
    DELETED = auto()
    NO_KEY = auto()
    # The rest are no findings. They are listed so that each line of the bridge opens to its rows.
    PENDING = auto()
    OUT_OF_SCOPE = auto()
    TOLERANCE = auto()
    FEE = auto()
    TIMING = auto()
    MOVED = auto()  # matched, under different values of a `totals_by` field
    MATCHED = auto()  # otherwise than by one exact key


FINDINGS = tuple(Kind)[: tuple(Kind).index(Kind.PENDING)]


class Cause(StrEnum):
    UNKNOWN = auto()
    TARGET_GAP = auto()
    SOURCE_GAP = auto()
    UNMAPPED = auto()
    WAS_UNMAPPED = auto()
    DELIVERY_FAILED = auto()
    MERGED = auto()
    LIKELY_PRESENT = auto()
    AMBIGUOUS = auto()
    OUT_OF_SCOPE = auto()  # its partner is
    REPLAYED = auto()
    CONFLICTING = auto()
    PAID_TWICE = auto()
    SPLIT = auto()
    WHITESPACE = auto()
    QUOTING = auto()
    ACCENT = auto()
    FULL_WIDTH = auto()
    DASH = auto()
    CASE = auto()
    LEADING_ZEROS = auto()
    PRECISION = auto()
    VALUE = auto()
    STALE = auto()
    TIMEZONE = auto()
    CURRENCY = auto()
    SCALE = auto()
    SIGN = auto()
    ROUNDING = auto()
    UNREADABLE = auto()
    UNKNOWN_KEY = auto()
    DELETED_AT_SOURCE = auto()
    SOURCE = auto()
    TARGET = auto()
    # What made a pair.
    BY_KEY = auto()
    BY_HAND = auto()
    BY_LIST = auto()
    BY_SUM = auto()
    BY_RULE = auto()
    BY_TOTAL = auto()  # of a day's rows
    BY_REVERSAL = auto()


BY_RULES = (Cause.BY_RULE, Cause.BY_TOTAL, Cause.BY_REVERSAL)
GAP_CAUSES = (Cause.TARGET_GAP, Cause.SOURCE_GAP)


class Verdict(StrEnum):
    PASS = auto()
    FAIL = auto()
    INCONCLUSIVE = auto()


class Advice(StrEnum):
    """What to do with one copy of a duplicate."""

    KEEP = auto()
    VOID = auto()
    REFUND = auto()
    REVIEW = auto()


class Status(StrEnum):
    """Of a stretch of a strategy's time."""

    COMPLETE = auto()
    OPEN = auto()  # read, but not over yet at the source
    GAP = auto()
    FAILED = auto()
    EXPIRED = auto()
    ACCEPTED = auto()
    UNREAD = auto()  # never stored


class WindowKind(StrEnum):
    TIMED = auto()
    WHOLE = auto()  # asked for without times
    OPEN = auto()  # not over yet at the source
    EXPIRED = auto()  # can no longer be asked for
    BEYOND = auto()  # outside the history: read for its rows, and left out of the coverage
    DETAILS = auto()  # of some rows of another strategy


class RunStatus(StrEnum):
    RUNNING = auto()
    COMPLETE = auto()
    GAP = auto()
    FAILED = auto()
    DEFERRED = auto()
    HELD = auto()
    PASS = auto()
    FAIL = auto()
    INCONCLUSIVE = auto()
    CANCELLED = auto()
    INTERRUPTED = auto()
    ERROR = auto()


class Trigger(StrEnum):
    PULL = auto()
    RERUN = auto()
    GAPS = auto()
    SWEEP = auto()
    RECONCILE = auto()
    DELIVER = auto()
    PREVIEW = auto()


class Action(StrEnum):
    """What the audit records."""

    RERUN = auto()
    ACCEPT = auto()
    REOPEN = auto()
    CLEAR = auto()  # an accepted finding has gone
    MAP = auto()
    UNMAP = auto()
    PAIR = auto()
    UNPAIR = auto()
    NOTE = auto()
    SIGN_OFF = auto()
    DELIVER = auto()
    RESEND = auto()
    DONE = auto()
    PAUSE = auto()
    RESUME = auto()
    ACKNOWLEDGE = auto()
    RENAME = auto()
    ASK = auto()  # for an approval
    APPROVE = auto()
    REFUSE = auto()
    SUGGEST = auto()  # suggested settings were saved


class Event(StrEnum):
    """What the journal says of one write."""

    INTENT = auto()  # with nothing after it, a crash: as good as unknown
    ACKNOWLEDGED = auto()
    REFUSED = auto()
    UNKNOWN = auto()
    UNSENT = auto()
    CONFIRMED = auto()
    UNSEEN = auto()  # acknowledged, and never listed
    SHORT = auto()  # every batch acknowledged, and listed with fewer detail rows


class AlertKind(StrEnum):
    GAP = auto()
    FAILED = auto()
    EXPIRED = auto()
    UNMAPPED = auto()
    MISSING_FIELDS = auto()
    DUPLICATE_RATE = auto()
    HTTP_ERRORS = auto()
    VERDICT = auto()
    SIGN_OFF = auto()
    DELIVERY = auto()
    BREAKER = auto()
    ERROR = auto()
    CONFIG = auto()
    OVERDUE = auto()
    NOTICE = auto()


class Likeness(StrEnum):
    """How other rows resemble a finding's own. The values are stored, and each is also the code of its sentence."""

    SPELLED = "Near.spelled"
    VOIDED = "Near.voided"
    OUTSIDE = "Near.outside"
    LISTED = "Near.listed"
    KEYLESS = "Near.keyless"
    KEYLESS_UNVALUED = "Near.keyless_unvalued"
    SAME_AMOUNT = "Near.same_amount"
    RIVAL = "Near.rival"
    EQUALS_DIFFERENCE = "Near.equals_difference"
    ADD_UP = "Near.add_up"


class DoubtKind(StrEnum):
    """What a doubt against a pass is about."""

    NEVER_PULLED = auto()
    GAP = auto()
    OTHER = auto()


class DoubtCode(StrEnum):
    """Where an honest site and a mistake look alike, so that only the operator's word can settle it."""

    TIMES_IGNORED = auto()
    PAGING_IGNORED = auto()
    PATH_UNSEEN = auto()
    REPLY_DIFFERS = auto()
    UNNAMED_COUNT = auto()
    SILENT = auto()
    FIELD_UNSEEN = auto()
    WHERE_UNMATCHED = auto()
    DELETED_WHEN_SPELLING = auto()
    SECOND_DOCUMENT = auto()
    CURRENCY_MARKS = auto()
    SAME_IN_PARTS = auto()
    BOOKED_OUTSIDE = auto()
    NOTHING_COMPARED = auto()
    SHORTER_INPUT = auto()
    NAME_TWICE = auto()
    ROLLING_EXPORT = auto()
    OTHER_DOCUMENTS = auto()
    MAX_AGE = auto()
    PAST_UNREAD = auto()
    FUTURE_UNREAD = auto()
    OWN_TOTAL = auto()
    BALANCE = auto()
    BALANCES_DIFFER = auto()
    UNDATED = auto()
