"""Reconciling, and working through the findings. Amounts are exact text."""

from datetime import date, datetime

from msgspec import UNSET, Struct, UnsetType, field

from qsync_tui.api.kinds import Advice, Cause, DoubtCode, DoubtKind, Kind, Role, Verdict
from qsync_tui.api.protocol import Call, Range
from qsync_tui.api.pull_calls import Pulled, Pulls, Stretch
from qsync_tui.api.setup_calls import Inferred
from qsync_tui.wording.messages import Message


class Money(Struct, frozen=True):
    currency: str | None
    amount: str


class Member(Struct, frozen=True):
    """One row of a finding that has several on a side, or that wasn't paired by its exact key."""

    action: Advice | None
    side: Role
    id: str | None
    key: str | None
    time: datetime | None
    amount: str | None
    values: list[str | None]


class Finding(Struct, frozen=True):
    id: str  # the same from one run to the next
    kind: Kind
    key: str | None
    keys: list[str]
    cause: Cause
    detail: Message
    amount: str | None  # source minus target
    currency: str | None
    time: datetime | None
    accepted: bool
    acceptance_id: int | None
    is_new: bool
    first_seen: datetime | None
    owner: str | None
    note: str | None
    candidates: list[str]  # the ids of the other side's rows that it could be paired with
    rows: list[Member]
    candidates_add_up: bool = False  # so it could be paired with all of them together
    fields: list[str | None] = []  # those that were asked for


class Group(Struct, frozen=True):
    kind: Kind
    cause: Cause
    findings: int
    accepted: int = 0
    money: list[Money] = []  # of those that are open
    shared: list[str] = []  # such as `store = S014`


class Tier(Struct, frozen=True):
    """The findings that share one value of a column or a field."""

    value: str | None
    findings: int
    accepted: int
    money: list[Money]  # of those that are open


class BridgeLine(Struct, frozen=True):
    kind: Kind
    rows: int
    amount: str


class Bridge(Struct, frozen=True):
    currency: str | None
    source: str
    target: str
    lines: list[BridgeLine]
    unexplained: str
    field: str | None = None  # with `value`, for `totals_by`
    value: str | None = None


class Totals(Struct, frozen=True):
    currency: str | None
    source: str
    target: str


class DayTotal(Struct, frozen=True):
    day: str | None
    currency: str | None
    source_rows: int
    target_rows: int
    source_amount: str | None
    target_amount: str | None
    difference: str | None


class SideSummary(Struct, frozen=True):
    name: str
    key: str
    rows: int
    absent: int = 0
    surplus: int = 0
    duplicate_rate: float = 0
    coverage: list[Stretch] = []
    label: str | None = None


class Acceptance(Struct, frozen=True):
    id: int
    name: str
    what: Message
    reason: str
    actor: str
    made_at: datetime
    until: date | None = None  # the last day on which it holds
    approved_by: str | None = None


class SignOff(Struct, frozen=True):
    id: int
    actor: str
    reason: str
    made_at: datetime
    digest: str
    start: datetime = field(name="from")
    end: datetime = field(name="to")
    approved_by: str | None = None
    changed: int = 0  # keys, since it was signed


class Carried(Struct, frozen=True, kw_only=True):
    """A finding that was accepted until some day."""

    kind: Kind
    cause: Cause
    key: str | None
    time: datetime | None
    amount: str | None
    currency: str | None
    age: int | None  # in days
    until: date
    accepted: bool  # or else it is open again
    reason: str


class OpenItem(Struct, frozen=True):
    side: Role
    key: str
    time: datetime | None
    amount: str  # its own
    age: int | None  # in days
    kind: Kind
    about: str | None  # its fields that rows are matched or totalled by


class OpenClass(Struct, frozen=True):
    """All that one side has received, or paid, and the other hasn't."""

    side: Role
    received: bool
    items: int
    amount: str


class Statement(Struct, frozen=True, kw_only=True):
    currency: str | None
    as_at: datetime  # not included
    source_balance: str
    target_balance: str
    open: list[OpenItem]
    classes: list[OpenClass]
    source_adjusted: str
    target_adjusted: str
    difference: str


class DoubtDetail(Struct, frozen=True):
    kind: DoubtKind
    code: DoubtCode | None  # where the operator's word can settle it
    said: Message  # without the command that gives that word


class Summary(Struct, frozen=True, kw_only=True):
    id: int = 0
    name: str
    verdict: Verdict
    as_of: datetime
    by: str | None = None
    start: datetime | None = field(default=None, name="from")
    end: datetime | None = field(default=None, name="to")
    picked: tuple[int, int] | None = None  # the times that rows were picked by
    ranged: bool = False
    source: SideSummary
    target: SideSummary
    compared: list[tuple[str, str]] = []
    inferred: Inferred | UnsetType = UNSET  # only for a `diff` with no key
    doubts: list[Message] = []
    doubt_codes: list[DoubtCode] = []  # those that the operator's word can settle
    doubt_details: list[DoubtDetail] = []  # of a stored reconciliation
    notes: list[Message] = []
    matched: int
    matched_by_rule: int = 0
    pending: int = 0
    out_of_scope: int = 0
    open: int = 0
    accepted: int = 0
    groups: list[Group] = []
    bridge: list[Bridge] = []
    in_scope: list[Totals] = []  # the bridge's two ends, without the rows that are out of scope
    totals_by: list[Bridge] = []
    days: list[DayTotal] = []  # only for a report
    acceptances: list[Acceptance] = []
    since: datetime | None = None  # the run before
    new: int = 0
    cleared: int = 0
    statement: list[Statement] = []
    brought_forward: list[Carried] = []
    carried: list[Money] = []  # of the findings that are accepted only until some day
    sign_off: SignOff | None = None  # the one just made
    signatures: list[SignOff] = []  # all that touch the range


class Choice(Struct, frozen=True):
    """Which findings. Everything that is set must hold."""

    filter: str = ""  # such as `kind:missing store:S014 amount>1000`
    keys: list[str] | None = None
    ids: list[str] | None = None
    new_since: int | None = None  # for `is:new`, in the place of the run before


class Export(Struct, frozen=True):
    suffix: str  # .json is what `--json` prints
    void_list: bool = False
    path: str | None = None  # where the client will put it, so that no input is overwritten


class Report(Struct, frozen=True):
    summary: Summary
    findings: list[Finding]  # the first few; an export has them all
    total: int  # of those chosen
    pulls: list[Pulled] = []


class Reconcile(Call[Report], frozen=True):
    """Sends one file for each export."""

    name: str
    range: Range = (None, None)
    reread: bool = False
    choice: Choice = Choice()
    most: int = 50
    exports: list[Export] = []


class ExportFindings(Call[int], frozen=True):
    """Sends one file, from the standing findings, and answers with how many were chosen."""

    name: str
    export: Export
    choice: Choice = Choice()


class Recheck(Call[Pulls], frozen=True):
    """Rereads what the chosen findings rest on."""

    name: str
    choice: Choice = Choice()


class Changed(Struct, frozen=True):
    count: int
    money: list[Money]
    verdict: Verdict
    open: int
    acceptance: int | None = None
    period: str | None = None  # where the verdict is only a range's


class Accept(Call[Changed], frozen=True):
    """Takes the findings of the run `shown`, or else of the last that a person was shown."""

    name: str
    reason: str
    choice: Choice = Choice()
    range: Range = (None, None)
    shown: int | None = None
    undo: bool = False
    until: str | int | None = None


class AcceptDoubt(Call[list[Message]], frozen=True):
    name: str
    code: str
    reason: str
    undo: bool = False
    only: str | None = None  # the tag of one doubt, where several have that code


class AcceptDocuments(Call[None], frozen=True):
    """The operator's word that these documents book none of the missing rows."""

    name: str
    ids: list[str]
    reason: str
    undo: bool = False


class Note(Call[int], frozen=True):
    """None leaves the owner or the text as it is, and "" takes it away."""

    name: str
    choice: Choice
    owner: str | None = None
    text: str | None = None
    shown: int | None = None  # the run that a screen shows


class Pair(Call[Changed], frozen=True):
    name: str
    keys: list[str]
    ids: list[str] = []
    reason: str = ""
    undo: bool = False
    shown: int | None = None


class Mapped(Struct, frozen=True):
    file: str
    added: int
    replaced: int


class Map(Call[Mapped], frozen=True):
    """A code of None takes the value out of the table."""

    table: str
    pairs: list[tuple[str, str | None]]
    replace: bool = False
