"""Bank statements as a table of entries, each with its running balance.

opening balance 100.00      amount    balance
+ 20.00                     20.00     120.00
- 35.50                     -35.50    84.50
closing balance 84.50       any other closing balance is a doubt
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from qsync_tui.grammars.amounts import money
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.file_sentences import File

_NO_REFERENCE = ("NONREF", "NOTPROVIDED")  # as keys, these would make every such entry a duplicate


class Entry(NamedTuple):
    date: str
    value_date: str
    amount: Decimal  # money in is positive
    reference: str  # the account owner's
    bank_reference: str
    end_to_end_id: str
    party: str
    party_account: str
    type: str
    details: str


@dataclass
class Statement:
    file: str
    account: str
    number: str
    currency: str
    opening: Decimal | None
    closing: Decimal | None
    entries: list[Entry] = field(default_factory=list)
    entries_lacking: int = 0  # by its own count
    not_booked: int = 0  # entries that are pending, and in no balance
    # Where it is one page of several, each of these equals the other of its neighbour.
    join_before: str = ""
    join_after: str = ""


COLUMNS = ("account", "statement", "entry", "currency", *Entry._fields, "balance")


def entries_of(statements: Sequence[Statement]) -> pl.DataFrame:
    rows = [row for statement in statements for row in _rows(statement)]
    return pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")


def _rows(statement: Statement) -> Iterator[list[str]]:
    balance = statement.opening
    for number, entry in enumerate(statement.entries, 1):
        if balance is not None:
            balance += entry.amount
        cells = [money(cell) if isinstance(cell, Decimal) else cell for cell in entry]
        cells = ["" if cell in _NO_REFERENCE else cell for cell in cells]
        shown_balance = "" if balance is None else money(balance)
        yield [statement.account, statement.number, str(number), statement.currency, *cells, shown_balance]


def doubts_about(statements: Sequence[Statement]) -> Iterator[Message]:
    for each in statements:
        if each.entries_lacking:
            yield File.statement_counts_more(each.file, each.number, each.entries_lacking)
        if each.opening is None or each.closing is None:
            continue
        reached = each.opening + sum(entry.amount for entry in each.entries)
        if reached != each.closing:
            yield File.unbalanced(each.file, each.number, money(reached), money(each.closing))
