"""The lines of a bridge and of a statement, as the terminal, the screen and the reports all lay them out."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from qsync_tui.api.kinds import Kind, Role
from qsync_tui.api.reconciliation_calls import Bridge, OpenClass, OpenItem, SignOff, Statement, Summary
from qsync_tui.wording.messages import Message, verbatim, word
from qsync_tui.wording.sentences.close_sentences import Close
from qsync_tui.wording.sentences.report_sentences import Paper


def side_name(summary: Summary | None, role: Role) -> Message:
    label = summary and (summary.source if role is Role.SOURCE else summary.target).label
    return verbatim(label) if label else word(role)


def keys_or_names(summary: Summary) -> tuple[str, str]:
    """What a heading calls the two sides."""
    if summary.source.key or summary.target.key:
        return summary.source.key or "–", summary.target.key or "–"
    return summary.source.label or summary.source.name, summary.target.label or summary.target.name


def last_day(end: datetime) -> str:
    """A range's end is not included."""
    return f"{end - timedelta(milliseconds=1):%Y-%m-%d}"


def who_decided(actor: str, approver: str | None) -> Message:
    return Close.with_approver(actor, approver) if approver else verbatim(actor)


def signed_by(signed: SignOff) -> Message:
    who = who_decided(signed.actor, signed.approved_by)
    period = f"{signed.start:%Y-%m-%d} – {last_day(signed.end)}"
    said = Close.signed(period, who, f"{signed.made_at:%Y-%m-%d %H:%M}", signed.reason)
    return Close.changed_since(said, signed.changed) if signed.changed else said


class BridgeStep(NamedTuple):
    what: Message
    amount: Decimal  # a line's is signed as it moves the total, so that the column adds up
    rows: int | None = None
    kind: Kind | None = None
    is_total: bool = False


def _moved_by(difference: str) -> Decimal:
    return Decimal(difference).copy_negate() if Decimal(difference) else Decimal(difference)


def bridge_title(bridge: Bridge) -> Message:
    return Paper.bridge_in(bridge.currency) if bridge.currency else Paper.bridge()


def bridges_by_field(summary: Summary) -> dict[str, list[Bridge]]:
    """For each field of `totals_by`, the bridge of each of its values."""
    found: dict[str, list[Bridge]] = {}
    for bridge in summary.totals_by:
        found.setdefault(bridge.field or "", []).append(bridge)
    return found


def bridge_steps(summary: Summary | None, bridge: Bridge) -> list[BridgeStep]:
    """The last but one is what is unexplained."""
    labels = (summary.source.label, summary.target.label) if summary else (None, None)
    first = Close.total_of(labels[0]) if labels[0] else Paper.source_total()
    last = Close.total_of(labels[1]) if labels[1] else Paper.target_total()
    return [
        BridgeStep(first, Decimal(bridge.source), is_total=True),
        *(BridgeStep(word(each.kind), _moved_by(each.amount), each.rows, each.kind) for each in bridge.lines),
        BridgeStep(Paper.unexplained(), _moved_by(bridge.unexplained)),
        BridgeStep(last, Decimal(bridge.target), is_total=True),
    ]


class StatementLine(NamedTuple):
    what: Message | str
    amount: str
    day: str = ""
    age: int | None = None
    is_item: bool = False
    is_total: bool = False


def statement_title(statement: Statement) -> Message:
    return Close.statement_in(statement.currency) if statement.currency else Close.statement()


def statement_half(summary: Summary, statement: Statement, role: Role, most: int) -> list[StatementLine]:
    """One side's balance is adjusted by the two classes of what only the other side has."""
    own = side_name(summary, role)
    other = side_name(summary, role.other)
    is_source = role is Role.SOURCE
    lines = [
        StatementLine(
            Close.balance(own), statement.source_balance if is_source else statement.target_balance, is_total=True
        )
    ]
    for each in (each for each in statement.classes if each.side is role.other):
        said = Close.received if each.received else Close.paid
        lines += [StatementLine(said(other, own), each.amount.removeprefix("-")), *_items(statement, each, most)]
    adjusted = statement.source_adjusted if is_source else statement.target_adjusted
    return [*lines, StatementLine(Close.adjusted(), adjusted, is_total=True)]


def _items(statement: Statement, kind: OpenClass, most: int) -> Iterator[StatementLine]:
    items = [each for each in statement.open if each.side is kind.side and (Decimal(each.amount) > 0) == kind.received]
    largest = set(sorted(range(len(items)), key=lambda place: -Decimal(items[place].amount).copy_abs())[:most])
    items = [each for place, each in enumerate(items) if place in largest]
    yield from map(_item_line, items)
    if kind.items > len(items):
        rest = Decimal(kind.amount) - sum(Decimal(each.amount) for each in items)
        yield StatementLine(Close.smaller(kind.items - len(items)), f"{rest.copy_abs():f}", is_item=True)


def _item_line(item: OpenItem) -> StatementLine:
    day = f"{item.time:%Y-%m-%d}" if item.time else ""
    what = " ".join(filter(None, [_without_day(item.key, day), item.about]))
    said = Close.difference_on(what) if item.kind in (Kind.MISMATCH, Kind.TOLERANCE, Kind.FEE) else what
    return StatementLine(said, item.amount.removeprefix("-"), day, item.age, is_item=True)


def _without_day(key: str, day: str) -> str:
    """A voucher's key is often its date and its number, and the date has a column of its own."""
    prefix = f'["{day}","'
    return key.removeprefix(prefix).removesuffix('"]') if key.startswith(prefix) else key
