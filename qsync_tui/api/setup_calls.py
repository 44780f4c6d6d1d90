"""Setting up: adding a strategy, and finding a reconciliation's settings."""

from typing import Any, Protocol

from msgspec import Struct

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.api.protocol import Call
from qsync_tui.api.pull_calls import Probed
from qsync_tui.wording.messages import Message

SUGGESTED = (
    *("time", "balance", "key", "amount", "unit", "sign", "where", "compare", "mapping"),
    *("key_separator", "many", "rounding", "tolerance", "match", "sum", "reversal"),
)
# Findings with these causes may be right bookings in another shape.
SHAPES = (Cause.SPLIT, Cause.MERGED, Cause.LIKELY_PRESENT, Cause.SCALE, Cause.SIGN, Cause.ROUNDING)


class Origin(Struct, frozen=True):
    """What a new strategy is made from: a `curl` command, an `openapi` document, a `table` or a `file`."""

    name: str | None = None
    curl: str | None = None
    openapi: str | None = None
    operation: str | None = None
    parameters: list[tuple[str, str]] = []
    url: str | None = None
    table: str | None = None
    file: str | None = None
    start: str | None = None
    timezone: str | None = None


class Added(Struct, frozen=True):
    name: str
    yaml: str  # the settings that were added
    notes: list[Message]
    needs_variables: bool


class Writer(Protocol):
    """How the screen adds a strategy, without loading what that takes."""

    def add(self, origin: Origin) -> Added: ...

    def finish(self, strategy: str) -> Probed:
        """Probes it, and saves what is found."""


class ColumnPair(Struct, frozen=True):
    source: str
    target: str


class ColumnLists(Struct, frozen=True):
    source: list[str]
    target: list[str]


class Inferred(Struct, frozen=True):
    """What `qsync diff` found for itself."""

    key: list[ColumnPair]
    amount: ColumnPair | None
    currency: ColumnPair | None
    compare: list[ColumnPair]
    not_compared: ColumnLists
    command: str  # that does the same, with nothing inferred


class Suggestion(Struct, frozen=True):
    setting: str  # such as `many`, which is also how it is declined
    evidence: Message
    settings: dict[str, Any]
    yaml: str
    before: int | None  # findings, with the suggestions above it. None until there is something to pair rows by
    after: int | None


class FindingCount(Struct, frozen=True):
    kind: Kind
    cause: Cause
    before: int | None  # None for a new reconciliation
    after: int


class Proposal(Struct, frozen=True):
    name: str
    is_new: bool
    suggestions: list[Suggestion]
    settings: dict[str, Any]  # all of them, to merge into the config
    yaml: str
    findings: list[FindingCount]
    notes: list[Message]
    id: str
    written: bool = False


class Suggest(Call[Proposal], frozen=True):
    """With `strategies`, for a new reconciliation. With `shown`, a proposal's id, only that very one is written."""

    name: str
    strategies: tuple[str, str] | None = None
    without: list[str] = []
    write: bool = False
    shown: str | None = None
