"""Each side's balance at a range's end, for the statement.

opening balance                   1,000.00
rows dated before the end          +200.00
a break in the running balance      -50.00
balance at the end                1,150.00
"""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal, localcontext

import polars as pl

from qsync_tui.api.kinds import DoubtCode
from qsync_tui.api.reconciliation_calls import Statement
from qsync_tui.basics.digests import digest
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Side
from qsync_tui.pull.balances import account_rows
from qsync_tui.pull.stage.row_reader import allowed
from qsync_tui.pull.state import balances_of
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.statements import Account
from qsync_tui.reconcile.verdict import Doubt
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.sentences.finding_sentences import Doubts

_MOST_DOUBTS = 5


def has_statement(config: Config, name: str) -> bool:
    """Both sides must have a balance, and be compared by the amounts that those run on."""
    pair = config.reconciliation(name)
    strategies = [config.strategy(side.strategy) for side in pair.sides]
    return all(each.balance and each.amount == own for each, own in zip(strategies, pair.amounts, strict=True))


def account_of(cursor: Cursor, config: Config, side: Side, end: int) -> Account:
    """An account's balance is its opening one, its rows up to `end`, and whatever its breaks leave unaccounted for."""
    rows = account_rows(cursor, config, side.strategy, {field: allowed(each) for field, each in side.where.items()})
    checked = balances_of(cursor, side.strategy)
    currency = "currency" if side.currency else pl.lit(None, pl.String)
    moved = pl.col("amount").filter(pl.col("time").fill_null(0) < end).sum()
    balances: defaultdict[str | None, Decimal] = defaultdict(Decimal)
    with localcontext(EXACT):
        for account, code, amount in (
            rows.with_columns(currency=currency).group_by("account", "currency").agg(moved).rows()
        ):
            unaccounted = (Decimal(lost) for own, time, lost in checked.unaccounted if own == account and time < end)
            balances[code] += Decimal(checked.openings.get(account, 0)) + amount + sum(unaccounted)
    is_timed = bool(config.strategy(side.strategy).time)  # a side with no `time` is taken whole
    undated = rows.filter(pl.col("time").is_null(), pl.col("amount") != 0, is_timed)
    return Account(balances, rows["hash"], undated["hash"])


def doubts_of_dates(sides: Sequence[Side], accounts: Sequence[Account]) -> list[Doubt]:
    return [
        Doubt(Doubts.undated(side.strategy, len(account.undated)), DoubtCode.UNDATED, digest(sorted(account.undated)))
        for side, account in zip(sides, accounts, strict=True)
        if len(account.undated)
    ]


def doubts_of(statements: list[Statement]) -> list[Doubt]:
    """The adjusted balances can differ though every row is matched, if the accounts opened with different sums."""
    apart = [each for each in statements if Decimal(each.difference)][:_MOST_DOUBTS]
    amounts = [" ".join(filter(None, [each.difference, each.currency])) for each in apart]
    return [Doubt(Doubts.balances_differ(each), DoubtCode.BALANCES_DIFFER, each) for each in amounts]
