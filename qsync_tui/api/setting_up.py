"""Setting up: adding a strategy, and finding a reconciliation's settings."""

from msgspec import Struct

from qsync_tui.messages import Message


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
