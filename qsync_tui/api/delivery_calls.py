"""Writing missing rows to a target."""

from msgspec import Struct

from qsync_tui.api.kinds import Event, RunStatus
from qsync_tui.api.protocol import Call
from qsync_tui.api.reconciliation_calls import Choice, Money
from qsync_tui.wording.messages import Message


class Planned(Struct, frozen=True):
    key: str
    digest: str
    amount: str | None
    currency: str | None
    requests: list[str]


class Held(Struct, frozen=True):
    key: str
    reason: Message  # with the way on
    documents: list[str] = []  # the ids of those that may be its booking


class Failed(Struct, frozen=True):
    key: str
    outcome: Event
    reason: Message


class Delivered(Struct, frozen=True, kw_only=True):
    name: str
    target: str
    url: str
    status: RunStatus
    preview: bool
    plan: str | None = None
    planned: list[Planned] = []
    money: list[Money] = []  # of the rows planned or sent
    sent: list[str] = []
    failed: list[Failed] = []
    held: list[Held] = []
    waiting: list[Held] = []
    left: int = 0  # beyond max_rows
    notes: list[Message] = []


class Deliver(Call[Delivered], frozen=True):
    name: str
    send: bool = False  # otherwise a preview
    keys: list[str] = []  # rows that the operator names, one by one
    choice: Choice | None = None
    resend: bool = False
    plan: str | None = None
    max_requests: int | None = None  # in the place of the setting


class MarkDone(Call[int], frozen=True):
    """The operator's word that these rows' batches were finished by hand."""

    name: str
    keys: list[str]
