"""The screen's calls for what was read and done: windows, pages, duplicates, unmapped values, runs and alerts."""

from msgspec import Struct

from qsync_tui.api.engine_calls import Alert, Unmapped
from qsync_tui.api.kinds import Action, Entry, Role, RunStatus, Status, Trigger
from qsync_tui.api.protocol import Call
from qsync_tui.api.screen_calls import InView, Share, Shown, Slice
from qsync_tui.wording.messages import Message


class WindowRow(Struct, frozen=True):
    start: int
    end: int
    status: Status
    said: Message | None
    window_id: int | None = None  # none was ever read there
    expected_rows: int | None = None
    received_rows: int | None = None
    expected_pages: int | None = None
    received_pages: int | None = None
    passes: int | None = None

    @property
    def id(self) -> str:
        return f"{self.start}-{self.end}"


class ListWindows(Call[Slice[WindowRow]], frozen=True):
    """The gaps as they stand now, then the complete windows, newest first."""

    name: str
    view: InView


class PageRow(Struct, frozen=True):
    id: str
    read_pass: int
    page: int
    asked_from: int | None
    asked_to: int | None
    size: int | None
    request: str | None
    status: int | None
    served: int | None
    total: int | None
    repeats: int | None
    milliseconds: int | None
    said: Message | None


class ListPages(Call[Slice[PageRow]], frozen=True):
    window_id: int
    view: InView


class Repeated(Struct, frozen=True):
    start: int
    end: int
    keys: list[str]


class DuplicateRow(Struct, frozen=True, kw_only=True):
    """One side of a reconciliation, or else a strategy's passes."""

    id: str
    name: str
    role: Role | None = None
    key: str = ""
    rows: int
    surplus: int
    threshold: float
    trend: list[float]
    latest: Repeated | None = None


class ListDuplicates(Call[list[DuplicateRow]], frozen=True):
    shown: list[Shown] = []


class UnmappedRow(Struct, frozen=True):
    id: str
    strategy: str
    unmapped: Unmapped
    explains: Share
    closest: list[tuple[str, str]] = []


class ListUnmapped(Call[Slice[UnmappedRow]], frozen=True):
    view: InView


class MapPreview(Struct, frozen=True):
    file: str
    rows: int
    explains: Share
    closest: list[tuple[str, str]]  # known values, with their codes


class PreviewMap(Call[MapPreview], frozen=True):
    table: str
    value: str


class Pace(Struct, frozen=True):
    lag: int
    latency: int
    errors: float


class RunRow(Struct, frozen=True):
    """A run, or with no `kind`, something that an operator did."""

    id: str
    kind: Entry | None
    name: str | None
    trigger: Trigger | None
    action: Action | None
    actor: str
    started: int
    finished: int | None
    status: RunStatus | None
    said: Message | None
    windows: int | None
    new: int | None
    changed: int | None
    unchanged: int | None
    deleted: int | None
    late: int | None
    requests: int | None
    errors: int | None
    trend: list[Pace] = []


class ListRuns(Call[Slice[RunRow]], frozen=True):
    view: InView
    by_people: bool = False


class ListAlerts(Call[Slice[Alert]], frozen=True):
    view: InView
