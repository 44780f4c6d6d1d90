"""A running balance is proof: each account's rows must form one chain from balance to balance.

    row  amount  balance  so it starts from
    B0   200     1200     1000               the opening balance
    B1   -50     1150     1200               B0's balance
    B3   -50     1600     1650               no row's balance: 500 is unaccounted for

In order of time the rows fall into pieces. One piece's end may be any other's start, since rows get dated out of turn.
Each start that is left over, but the first, follows a break.
"""

from typing import NamedTuple

import polars as pl

from qsync_tui.basics.connected_nodes import roots_of
from qsync_tui.grammars.amount_columns import MONEY, PLACES, read_numbers

_FEWEST_PLACES = 4
_ACCOUNT, _PIECE = pl.col("account"), pl.col("piece")
_ABOUT = ("piece", "account", "id", "time")
_IS_FIRST, _IS_LAST = _ACCOUNT.is_first_distinct(), _ACCOUNT.is_last_distinct()


class Chains(NamedTuple):
    openings: pl.DataFrame  # each `account`, and its `opening` balance
    breaks: pl.DataFrame  # the row before each, the row after it in columns that end in `_next`, and the `amount`


def read_balances(texts: pl.Series, amounts: pl.Series) -> pl.Series:
    """To the amounts' decimals, since a spreadsheet that adds up binary fractions saves 0.3 as 0.30000000000000004."""
    places = next(each for each in range(_FEWEST_PLACES, PLACES + 1) if (amounts.round(each) == amounts).all())
    return read_numbers(texts).number.fill_null(texts.cast(MONEY, strict=False)).round(places, "half_away_from_zero")


def chains_of(rows: pl.DataFrame) -> Chains:
    """Rows have an `account`, an `id`, a `time`, a `place` among those of that time, an `amount` and a `balance`."""
    rows = _in_pieces(rows)
    starts = rows.filter(_PIECE.ne_missing(_PIECE.shift())).select(*_ABOUT, balance="before")
    ends = rows.filter(_PIECE.ne_missing(_PIECE.shift(-1))).select(*_ABOUT, "balance")
    whole = starts.filter(_ACCOUNT.is_unique())["account"]
    broken = rows.filter(~_ACCOUNT.is_in(whole.implode()))
    starts, ends = _joined_at_one_time(starts, ends)
    loose_starts, loose_ends = _unfitted(starts, ends, ["account", "balance"])
    turned = _turned(broken, _between(starts, ends), loose_starts, loose_ends)
    loops = _closed_loops(broken, loose_starts)
    loose_starts, loose_ends = pl.concat([loose_starts, loops]), pl.concat([loose_ends, loops])

    # A loop beside other pieces lies between two breaks, and only the times say where.
    with_loops = loose_starts.filter(_ACCOUNT.is_duplicated()).join(loops, on="account", how="semi")["account"]
    by_time = _ACCOUNT.is_in(pl.concat([whole, with_loops, turned]).implode())
    starts = pl.concat([starts.filter(by_time), loose_starts.filter(~by_time)]).sort("piece")
    ends = pl.concat([ends.filter(by_time), loose_ends.filter(~by_time)]).sort("piece")
    return Chains(starts.unique("account", keep="first").select("account", opening="balance"), _between(starts, ends))


def _in_pieces(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(pl.col("time").fill_null(0)).sort("account", "time", "place")
    before = pl.col("balance") - pl.col("amount")
    goes_on = (_ACCOUNT == _ACCOUNT.shift()) & (before == pl.col("balance").shift())
    return rows.with_columns(before=before, piece=(~goes_on.fill_null(False)).cum_sum())


def _joined_at_one_time(starts: pl.DataFrame, ends: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of one day may come in any order."""
    inner = _unfitted(starts.filter(~_IS_FIRST), ends.filter(~_IS_LAST), ["account", "balance", "time"])
    return pl.concat([starts.filter(_IS_FIRST), inner[0]]).sort("piece"), pl.concat(
        [inner[1], ends.filter(_IS_LAST)]
    ).sort("piece")


def _turned(rows: pl.DataFrame, breaks: pl.DataFrame, starts: pl.DataFrame, ends: pl.DataFrame) -> pl.Series:
    """The accounts whose two pieces fit only if the chain begins after its first day, or ends before its last.

    One that is emptied each day ends where it began, so with a line lost its second piece fits before its first.
    """
    in_two = breaks.filter(_ACCOUNT.is_unique(), pl.col("amount") != 0)
    time, alike = pl.col("time"), ["account", "balance"]
    rows = rows.with_columns(is_shuffled=_PIECE.n_unique().over("account") > 2)
    first_day, last_day = (rows.filter(time == edge.over("account")) for edge in (time.min(), time.max()))
    lost_first = starts.join(first_day, on=["account", "time"], how="anti")
    lost_last = ends.join(last_day, on=["account", "time"], how="anti")
    # Where a day's rows come in any order, a day that ends as it began may have begun at any of its balances.
    lost_first = lost_first.join(first_day.filter("is_shuffled"), on=alike, how="anti")
    lost_last = lost_last.join(last_day.filter("is_shuffled"), on=alike, how="anti")
    return in_two.join(pl.concat([lost_first, lost_last]), on="account", how="semi")["account"]


def _unfitted(starts: pl.DataFrame, ends: pl.DataFrame, alike: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each end takes away one start that is `alike`. The earliest starts and the latest ends are left."""
    copy, by = pl.int_range(pl.len()).over(alike).alias("copy"), [*alike, "copy"]
    starts, ends = starts.sort("piece", descending=True).with_columns(copy), ends.sort("piece").with_columns(copy)
    return starts.join(ends, on=by, how="anti").drop("copy"), ends.join(starts, on=by, how="anti").drop("copy")


def _closed_loops(rows: pl.DataFrame, loose: pl.DataFrame) -> pl.DataFrame:
    """The start of each set of rows that comes back to where it began, and touches no other."""
    both = pl.concat([rows.select("account", balance="before"), rows.select("account", "balance")])
    nodes = both.with_row_index("node").select(pl.col("node").min().over("account", "balance")).to_series()
    first, last = nodes.head(len(rows)), nodes.tail(len(rows))
    rows = rows.with_columns(root=roots_of(len(nodes), first, last).gather(first))
    loops = rows.join(rows.join(loose, on="piece", how="semi"), on="root", how="anti", maintain_order="left")
    return loops.unique("root", keep="first").select(*_ABOUT, balance="before")


def _between(starts: pl.DataFrame, ends: pl.DataFrame) -> pl.DataFrame:
    turn = pl.int_range(pl.len()).over("account")
    following = starts.with_columns(turn=turn - 1)
    breaks = ends.with_columns(turn=turn).join(following, on=["account", "turn"], suffix="_next").sort("piece")
    return breaks.with_columns(amount=pl.col("balance_next") - pl.col("balance"))
