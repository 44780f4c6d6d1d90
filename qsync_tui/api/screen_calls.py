"""What the screen shows. Times are epoch milliseconds, and a long list comes only as far as it is in view."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from qsync_tui.api.engine_calls import Alert, Approval, DeliveryStatus, ReconciliationStatus, StrategyStatus, Unmapped
from qsync_tui.api.kinds import Cause, DoubtCode, Kind, Role, Status
from qsync_tui.api.protocol import Call
from qsync_tui.api.reconciliation_calls import Acceptance, Bridge, Choice, Finding, Group, Money, Summary, Tier
from qsync_tui.api.story_calls import ComparedField, MappedValue
from qsync_tui.wording.messages import Message

Row = TypeVar("Row")


class InView(Struct, frozen=True):
    offset: int = 0
    most: int = 0
    selected: str | None = None  # the id of the row whose position is wanted

    def of(self, rows: Sequence[Row], id_of: Callable[[Row], str]) -> "Slice[Row]":
        position = next((index for index, row in enumerate(rows) if id_of(row) == self.selected), None)
        return Slice(len(rows), list(rows[self.offset : self.offset + self.most]), position)


class Slice(Struct, Generic[Row], frozen=True):
    total: int
    rows: list[Row]
    position: int | None = None


class Share(Struct, frozen=True):
    """So many findings, and what they come to."""

    findings: int = 0
    money: list[Money] = []


class GapAt(Struct, frozen=True):
    strategy: str
    start: int
    end: int
    status: Status
    reason: Message | None


class _Step(Struct, frozen=True, tag=True, kw_only=True):
    id: str
    clears: Share = Share()


class RerunStep(_Step, frozen=True):
    gap: GapAt


class MapStep(_Step, frozen=True):
    strategy: str
    unmapped: Unmapped


class FindingsStep(_Step, frozen=True):
    name: str
    group: Group


class DoubtStep(_Step, frozen=True):
    name: str
    said: Message
    code: DoubtCode | None  # where the operator's word can settle it


class PullStep(_Step, frozen=True):
    strategy: str


class AlertStep(_Step, frozen=True):
    alert: Alert


class ApprovalStep(_Step, frozen=True):
    approval: Approval


class SetUpStep(_Step, frozen=True):
    """The config has no reconciliation."""


NextStep = ApprovalStep | RerunStep | MapStep | FindingsStep | DoubtStep | PullStep | AlertStep | SetUpStep


class StrategyView(Struct, frozen=True):
    status: StrategyStatus
    reading: bool
    origin: int
    stretches: list[tuple[int, int, Status]]
    open_gaps: int
    duplicate_rate: float  # the worst of its repeats in a pass, and its surplus rows as a side of a reconciliation
    trend: list[float]  # of that


class ReconciliationView(Struct, frozen=True, kw_only=True):
    status: ReconciliationStatus
    keys: tuple[str, str]
    totals_by: list[str]
    summary: Summary | None  # without its long lists
    reading: list[str]  # the sides that are being read. The summary is from before that
    updating: bool
    trouble: Message | None  # why it can't be brought up to date
    since: int | None  # when this operator last looked
    new: int
    resolved: int


class Overview(Struct, frozen=True, kw_only=True):
    now: int
    zone: str
    scheduler: bool
    config_error: Message | None
    timeline: tuple[int, int]  # what the coverage strips share
    trend_span: tuple[int, int]
    strategies: list[StrategyView]
    reconciliations: list[ReconciliationView]
    deliveries: list[DeliveryStatus]
    alerts: int  # open, and not acknowledged
    steps: list[NextStep]


class Shown(Struct, frozen=True):
    """What a screen has of one reconciliation."""

    name: str
    run: int
    since: int | None


class GetOverview(Call[Overview], frozen=True):
    """Also has stale findings made again, in the background."""

    shown: list[Shown] = []


class Look(Call[None], frozen=True):
    """This operator has seen the findings as they were at that time."""

    name: str
    as_of: int


class Among(Struct, frozen=True):
    """Some findings of the run that a screen shows, or of the standing one if that is gone."""

    name: str
    run: int | None = None
    choice: Choice = Choice()


def row_id(finding: Finding) -> str:
    """Once accepted it counts as another row, so that the cursor doesn't follow it to the end of the list."""
    return f"{finding.id} accepted" if finding.accepted else finding.id


class Listed(Struct, frozen=True):
    rows: Slice[Finding]
    accepted: int
    money: list[Money]  # of those that are open
    fields: list[str]  # the names of each finding's `fields`


class ListFindings(Call[Listed], frozen=True):
    """The fields that the filter and the order name come too."""

    among: Among
    view: InView
    sort: str = "amount"
    fields: list[str] = []


class Tiers(Struct, frozen=True):
    tiers: list[Tier]
    more: bool  # there are smaller ones than these


class GroupFindings(Call[Tiers], frozen=True):
    among: Among
    by: str


class ListFields(Call[list[str]], frozen=True):
    """As a filter names them."""

    among: Among


class Counted(Struct, frozen=True):
    """What an action would take."""

    run: int
    digest: str  # the same for the same findings in a later run
    share: Share
    groups: list[Group]
    largest: Finding | None
    noted: int  # those that have a note or an owner


class CountFindings(Call[Counted], frozen=True):
    among: Among
    other_lines: bool = False  # the lines of the bridge that are no findings count too


class Record(Struct, frozen=True):
    """One row of a side."""

    role: Role
    id: str
    key: str | None
    time: int | None
    amount: str | None
    fields: list[tuple[str, str | None]]


class Evidence(Struct, frozen=True, kw_only=True):
    source: Record | None = None
    target: Record | None = None
    labels: tuple[str | None, str | None] = (None, None)  # of the two sides
    aligned: list[tuple[str, str]] = []  # the source's and the target's names for one thing
    amounts: tuple[str | None, str | None] = (None, None)  # two of those
    times: tuple[str | None, str | None] = (None, None)
    compared: list[ComparedField] = []
    candidates: list[Record] = []
    unmapped: list[MappedValue] = []
    gap: GapAt | None = None
    acceptance: Acceptance | None = None
    noted: tuple[str, int] | None = None  # by whom, and when


class Inspect(Call[Evidence], frozen=True):
    """It asks no system and judges nothing again, so it can follow a cursor."""

    among: Among
    id: str


class Change(Struct, frozen=True):
    id: str
    resolved: bool  # and not new
    kind: Kind
    cause: Cause
    key: str | None
    amount: str | None
    currency: str | None
    made_at: int


class Changes(Struct, frozen=True):
    new: Share
    resolved: Share
    rows: Slice[Change]


class ListChanges(Call[Changes], frozen=True):
    among: Among
    since: int
    view: InView


class ListBridges(Call[list[Bridge]], frozen=True):
    """One for each currency, then those of `totals_by`."""

    among: Among
