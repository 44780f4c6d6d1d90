"""Pulling, and looking at what was pulled."""

from datetime import datetime
from typing import Any

from msgspec import Struct, field

from qsync_tui.api.kinds import Entry, RunStatus, Status, WindowKind
from qsync_tui.api.protocol import Call, Range
from qsync_tui.wording.messages import Message


class Stretch(Struct, frozen=True):
    start: datetime = field(name="from")
    end: datetime = field(name="to")
    status: Status
    reason: Message | None


class Pulled(Struct, frozen=True):
    name: str
    status: RunStatus
    windows: int
    gaps: list[Stretch]
    received: int
    new: int
    changed: int
    unchanged: int
    deleted: int
    late: int
    lacking: int
    notes: list[Message]


class Effect(Struct, frozen=True):
    """What a pull did to a reconciliation's open findings."""

    name: str
    cleared: int
    new: int
    remain: int


class Pulls(Struct, frozen=True):
    strategies: list[Pulled]
    effects: list[Effect] = []
    notes: list[Message] = []


class Pull(Call[Pulls], frozen=True):
    names: list[str] = []
    ranges: list[Range] = []
    gaps: bool = False
    effect: bool = False


class PlannedWindow(Struct, frozen=True):
    start: datetime = field(name="from")
    end: datetime = field(name="to")
    kind: WindowKind
    span: tuple[int, int]
    label: str


class PlannedPull(Struct, frozen=True):
    name: str
    windows: list[PlannedWindow]


class Plans(Struct, frozen=True):
    strategies: list[PlannedPull]


class PlanPull(Call[Plans], frozen=True):
    names: list[str] = []
    ranges: list[Range] = []
    gaps: bool = False


class AcceptGaps(Call[int], frozen=True):
    name: str
    reason: str
    ranges: list[Range] = []


class Table(Struct, frozen=True):
    columns: list[str]
    rows: list[list[Any]]


class Sql(Call[Table], frozen=True):
    query: str
    seconds: float = 60


class ExportSql(Call[None], frozen=True):
    """Sends one file."""

    query: str
    suffix: str
    path: str | None = None
    seconds: float = 60


class Probed(Struct):
    name: str
    request: str = ""
    rows: int = 0
    fields: dict[str, str] = {}
    likely: dict[str, str | None] = {}
    problems: list[Message] = []
    notes: list[Message] = []
    settings: dict[str, Any] = {}  # found by asking, to merge into the config
    saved: bool = False  # they have been, and the rest describes the result


class NextRuns(Struct, frozen=True):
    kind: Entry
    name: str
    crontab: str | None
    next_runs: list[datetime]


class Checkup(Struct, frozen=True):
    """What `qsync check` finds. It needs no engine."""

    config: str
    timezone: str
    schedule: list[NextRuns]
    probes: list[Probed]
