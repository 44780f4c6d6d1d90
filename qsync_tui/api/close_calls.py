"""Signing periods off, and a second person's approval."""

from msgspec import Struct

from qsync_tui.api.delivery_calls import Delivered
from qsync_tui.api.engine_calls import Approval
from qsync_tui.api.protocol import Call, Range
from qsync_tui.api.reconciliation_calls import Export, Report
from qsync_tui.wording.messages import Message


class Signing(Struct, frozen=True):
    reports: list[Report]
    signed: bool
    waits: Message | None = None  # for an approval


class Sign(Call[Signing], frozen=True):
    """Rereads every side, and signs all or none. Sends one file for each export, which is empty unless it signs."""

    names: list[str]
    range: Range
    reason: str
    exports: list[Export] = []
    most: int = 50  # findings


class Approved(Struct, frozen=True):
    approval: Approval
    carried_out: bool
    delivered: Delivered | None = None
    signing: Signing | None = None


class Approve(Call[Approved], frozen=True):
    """Carries out what was asked for. The exports are those of a sign-off."""

    id: int
    exports: list[Export] = []


class Refuse(Call[Approval], frozen=True):
    id: int
