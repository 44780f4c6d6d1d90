"""The engine, its schedules and its alerts."""

from datetime import datetime

from msgspec import Struct, field

from qsync_tui.api.kinds import Action, AlertKind, RunStatus, Verdict
from qsync_tui.api.protocol import Call, Job
from qsync_tui.api.pull_calls import Stretch
from qsync_tui.api.reconciliation_calls import Money
from qsync_tui.wording.messages import Message


class Unmapped(Struct, frozen=True):
    field: str
    table: str
    value: str
    rows: int
    first_seen: datetime | None


class Scheduled(Struct, frozen=True, kw_only=True):
    name: str
    next_run: datetime | None
    paused: Message | None
    last_run: RunStatus | None


class StrategyStatus(Scheduled, frozen=True, kw_only=True):
    cursor: datetime | None
    lag_seconds: int | None
    records: int
    deleted: int
    duplicate_rate: float
    gaps: list[Stretch]
    unmapped: list[Unmapped]
    missing_fields: dict[str, int]


class ReconciliationStatus(Scheduled, frozen=True, kw_only=True):
    verdict: Verdict | None = None
    as_of: datetime | None = None
    outdated: bool = False  # rows or settings have changed since
    start: datetime | None = field(default=None, name="from")
    end: datetime | None = field(default=None, name="to")
    matched: int | None = None
    pending: int | None = None
    open: int | None = None
    money: list[Money] = []
    source_duplicate_rate: float | None = None
    target_duplicate_rate: float | None = None


class DeliveryStatus(Scheduled, frozen=True, kw_only=True):
    reconciliation: str
    switched_on: bool


class Alert(Struct, frozen=True):
    id: int
    kind: AlertKind
    subject: str
    message: Message
    opened: datetime
    cleared: datetime | None
    acknowledged_by: str | None


class EngineStatus(Struct, frozen=True):
    pid: int
    version: str
    scheduler: bool
    jobs: list[Job]
    database: str


class Approval(Struct, frozen=True):
    """A request that waits for a second person."""

    id: int
    action: Action
    name: str
    actor: str
    made_at: datetime
    what: Message
    shown: list[Message]


class SiteStatus(Struct, frozen=True):
    engine: EngineStatus
    strategies: list[StrategyStatus]
    reconciliations: list[ReconciliationStatus]
    deliveries: list[DeliveryStatus]
    alerts: list[Alert]
    approvals: list[Approval] = []


class GetStatus(Call[SiteStatus], frozen=True):
    pass


class Pause(Call[list[str]], frozen=True):
    names: list[str] = []


class Resume(Call[list[str]], frozen=True):
    names: list[str] = []


class Acknowledge(Call[None], frozen=True):
    ids: list[int]


class Cancel(Call[None], frozen=True):
    id: str


class Backup(Call[None], frozen=True):
    """Sends one file."""


class Stop(Call[None], frozen=True):
    pass


class Retire(Call[EngineStatus], frozen=True):
    """Asks an engine that started by itself to leave once no job runs."""


class Watched(Struct, frozen=True):
    revision: str
    jobs: list[Job]


class Watch(Call[Watched], frozen=True):
    """Answers when something has changed, and a few times a second while a job runs."""

    revision: str | None = None
