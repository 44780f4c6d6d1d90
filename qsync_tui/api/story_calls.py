"""Everything that is known of one key."""

from datetime import datetime
from enum import StrEnum, auto

from msgspec import Struct, field

from qsync_tui.api.kinds import Cause, Event, Kind, Role
from qsync_tui.api.protocol import Call
from qsync_tui.api.reconciliation_calls import Acceptance, Finding, Member
from qsync_tui.wording.messages import Message


class KeyState(StrEnum):
    FINDINGS = auto()
    MATCHED = auto()
    PENDING = auto()
    OUT_OF_SCOPE = auto()
    STAGED = auto()  # and in no reconciliation


class Version(Struct, frozen=True):
    key: str | None
    time: datetime | None
    deleted: bool
    absent: bool
    current: bool
    data: str
    run: int | None
    window: str | None
    staged: datetime | None
    pass_: int | None = field(name="pass")
    page: int | None
    changes: list[tuple[str, str | None, str | None]]  # the path, before and after


class SideRows(Struct, frozen=True):
    role: Role | None
    strategy: str
    rows: list[Version]
    more: int = 0  # rows that aren't shown


class ComparedField(Struct, frozen=True):
    field: str
    target_field: str
    source: str | None
    target: str | None
    id: str | None
    differs: bool


class MappedValue(Struct, frozen=True):
    field: str
    table: str
    value: str
    code: str | None


class Write(Struct, frozen=True):
    delivery: str
    step: int
    steps: int
    event: Event
    detail: Message | None
    made_at: datetime


class LookedUp(Struct, frozen=True):
    strategy: str
    rows: list[str]
    error: Message | None = None


class TrailStep(Struct, frozen=True, kw_only=True):
    """What became of some rows in one reconciliation."""

    reconciliation: str
    status: Kind
    cause: Cause
    amount: str | None
    currency: str | None
    accepted: bool
    strategy: str  # of the other side
    label: str | None
    partners: list[str]  # the ids of the first few
    rows: int  # how many partners there are


class Story(Struct, frozen=True, kw_only=True):
    key: str
    name: str
    state: KeyState
    as_of: datetime | None = None  # set where other rows have changed since the findings were made
    findings: list[Finding] = []
    paired: list[Finding] = []  # what made its pair, unless that was one exact key
    acceptances: list[Acceptance] = []
    paired_by: list[Acceptance] = []  # who paired it by hand, and why
    sides: list[SideRows]
    parts: list[Member] = []  # the rows whose amounts are added up
    fields: list[ComparedField] = []
    mappings: list[MappedValue] = []
    near: list[str] = []
    deliveries: list[Write] = []
    lookups: list[LookedUp] = []
    trail: list[TrailStep] = []


class Match(Struct, frozen=True):
    key: str
    name: str


class Extent(Struct, frozen=True):
    """How far a strategy was read."""

    strategy: str
    read: str | None
    gaps: list[str]


class Explanation(Struct, frozen=True):
    query: str
    matches: list[Match]
    stories: list[Story]
    read: list[Extent]
    lookups: list[LookedUp]
    trail: list[TrailStep] = []  # that of the first story


class Explain(Call[Explanation], frozen=True):
    text: str
    field: str | None = None
    within: str | None = None  # the reconciliation or strategy whose key `text` exactly is
    ask_systems: bool = True
