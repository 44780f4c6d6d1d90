"""What is compared, and on what terms. The judge knows nothing else of where the rows came from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple

import polars as pl

from qsync_tui.api.kinds import Role
from qsync_tui.grammars.amounts import EXACTLY, Slack
from qsync_tui.grammars.cells import Cell, Reading, compared_cell
from qsync_tui.grammars.dates import ANY_ORDER, Orders
from qsync_tui.grammars.spans import ALL_TIME, FOREVER, Span
from qsync_tui.reconcile.numbers import MONEY

Fields = tuple[str, str]  # one field, by its names in the source and the target

# From the cells that are wanted, by column, to batches of rows. Each row has those columns and `hash`, a number that
# finds it again. It may have `id`, `time`, `deleted`, `absent` and `window_id`.
Rows = Callable[[Mapping[str, Cell]], Iterator[pl.DataFrame]]
PAIR_MEMBERS: dict[str, Any] = {"pair": pl.Int64, "is_source": pl.Boolean, "label": pl.String, "key": pl.String}
PAIR_MEMBERS |= {"amount": MONEY, "currency": pl.String, "signed": pl.Boolean, "how": pl.String, "fee": MONEY}


class DateStyle(NamedTuple):
    orders: Orders = ANY_ORDER
    numbers_too: bool = False  # whether 46094 and 20260313 are dates


@dataclass(frozen=True)
class Rule:
    fields: Fields
    kind: str = "text"  # or decimal, time, count, sum; `auto` is decimal where both are numbers
    tolerance: Slack = EXACTLY
    mapping: Mapping[str, str] | None = None
    date_styles: Mapping[Role, DateStyle] = field(default_factory=dict)  # known once both sides have been read
    is_quantity: bool = False  # known once the rows are in their groups


class Match(NamedTuple):
    same: Sequence[Fields]
    within: int | None
    summed: Role | None = None
    fee: Decimal | None = None  # a share of the source's amount
    reversal: bool = False


class Mapped(NamedTuple):
    field: str
    table: str
    codes: Mapping[str, str]
    once_unmapped: Mapping[str, int]  # up to which window a value had no code


class Shadow(NamedTuple):
    """The row times that a gap may hide."""

    hides: Span
    strategy: str
    shown: str
    was_read: bool
    gap_start: int  # by which a finding finds its gap again


@dataclass(frozen=True)
class Reach:
    """What the two sides' reads can vouch for: which rows are too young to judge, and which a gap may hide."""

    picked: Span = ALL_TIME
    vouched: Span = ALL_TIME
    target_needed: Span = ALL_TIME
    timeless: Span = ALL_TIME  # when a row without a time may have happened
    source_pending_from: int = FOREVER
    target_pending_from: int = FOREVER
    target_shadows: Sequence[Shadow] = ()
    source_shadows: Sequence[Shadow] = ()
    # Of the target's windows read well after the source's last read: a row without a time may be as new as that.
    late_windows: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Side:
    role: Role
    name: str
    rows: Rows
    size: int  # about how many
    key: Sequence[str]
    key_separator: str | None = None
    amount: str | None = None  # its field, or what its `signed` fields are called together
    currency: str | None = None
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    mapped: Sequence[Mapped] = ()
    id_prefix: str = "#"  # for a row with no id of its own
    earlier: Rows | None = None  # the versions that have been replaced
    substances: Callable[[pl.Series], pl.DataFrame] | None = None  # by `hash`: a digest of all but a row's id and time
    zone: tzinfo = UTC  # of its times that have no offset
    values_of: Callable[[str, pl.Series], pl.Series] | None = None  # any field, of the rows with these hashes
    signed: Mapping[str, int] = field(default_factory=dict)  # fields that are added (1) or taken away (-1)
    label: str | None = None
    payments: bool = False  # its rows are money that has moved, which can't be voided

    def own(self, fields: Fields) -> str:
        return fields[self.role is Role.TARGET]


@dataclass(frozen=True)
class Terms:
    source: Side
    target: Side
    rules: Sequence[Rule] = ()
    tolerance: Slack = EXACTLY
    many: Sequence[Role] = ()
    skip_zero: bool = False
    matches: Sequence[Match] = ()
    totals_by: Sequence[Fields] = ()
    zone: tzinfo = UTC  # whose days are meant
    reach: Reach = Reach()
    pairs: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=PAIR_MEMBERS))  # see pairing/fixed_pairs.py
    refusals: Mapping[str, str] = field(default_factory=dict)  # by key: what the target answered to its delivery
    by_day: bool = False
    with_facts: bool = False  # what acceptances need
    delivers: bool = False  # missing rows may be sent, so all that they could be is listed
    lists_rows: bool = False  # every row of the range and its partners, which a signature needs
    read_at_once: bool = False  # the two sides' rows can be read on two threads
    memory: int = 1 << 30
    ceiling: Decimal = Decimal(10) ** 19  # an amount this large can't be summed exactly

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target

    @property
    def on_a_side_of_payments(self) -> pl.Expr:
        return pl.when("is_source").then(self.source.payments).otherwise(self.target.payments)

    @property
    def has_amounts(self) -> bool:
        return bool(self.source.amount and self.target.amount)

    @property
    def shared(self) -> list[Fields]:
        """The fields that rows are totalled or matched by. Each has the column `field` and its place here."""
        return list(dict.fromkeys([*self.totals_by, *(each for match in self.matches for each in match.same)]))

    def columns_of(self, match: Match) -> list[str]:
        return [self.column_of(fields) for fields in match.same]

    def column_of(self, fields: Fields) -> str:
        return f"field{self.shared.index(fields)}"

    @property
    def compared(self) -> list[Fields]:
        amounts = [(self.source.amount or "", self.target.amount or "")] if self.has_amounts else []
        return amounts + [rule.fields for rule in self.rules]

    @property
    def shown_columns(self) -> list[str]:
        """A row's values as written, in the order of `compared`."""
        of_rules = [f"shown{index}" for index in range(len(self.rules))]
        return ["amount_text", *of_rules] if self.has_amounts else of_rules

    def cells(self, side: Side) -> dict[str, Cell]:
        cells = {f"key{index}": Cell(name) for index, name in enumerate(side.key)}
        cells |= {f"signed{index}": Cell(name) for index, name in enumerate(side.signed)}
        if side.amount and not side.signed:
            cells["amount_text"] = Cell(side.amount)
        if side.currency:
            cells["currency"] = Cell(side.currency)
        cells |= {
            f"shown{index}": compared_cell(side.own(rule.fields), rule.kind) for index, rule in enumerate(self.rules)
        }
        cells |= {self.column_of(fields): Cell(side.own(fields)) for fields in self.shared}
        cells |= {f"where{index}": Cell(name) for index, name in enumerate(side.where)}
        return cells | {f"mapped{index}": Cell(each.field, Reading.ITEMS) for index, each in enumerate(side.mapped)}
