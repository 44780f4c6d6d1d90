"""A file's own opening and closing balances show lines that are lost at its ends, which no chain can.

Signs don't count, since a file may write 借 or 贷 beside each balance.
"""

from collections.abc import Sequence

import polars as pl

from qsync_tui.connectors.source import StatedBalance
from qsync_tui.pull.chains import Chains, read_balances


def not_reached(stated: Sequence[StatedBalance], rows: pl.DataFrame, chains: Chains) -> list[StatedBalance]:
    """Those that the rows don't bear out. `rows` are those that made the chains."""
    openings = [each for each in stated if each.is_opening]
    closings = [each for each in stated if not each.is_opening]
    accounts = rows.group_by("account").agg(pl.col("amount").sum()).join(chains.openings, on="account")
    starts, ends = accounts["opening"], accounts["opening"] + accounts["amount"]

    # Any row will do, since a balance may be of one account, month or page. Or it is of all the accounts together.
    afters, befores = rows["balance"], rows["balance"] - rows["amount"]
    unmet = _not_among(openings, pl.concat([befores, afters, starts.cum_sum().tail(1)]), rows)
    unmet += _not_among(closings, pl.concat([afters, ends.cum_sum().tail(1)]), rows)
    if unmet or len(accounts) != 1 or not chains.breaks.is_empty():
        return unmet

    # A balance may recur, so one whole chain must do more than pass through it.
    if starts[0] != ends[0]:
        return _none_among(openings, starts, rows)[:1] + _none_among(closings, ends, rows)[-1:]
    # One that ends where it began may have begun at any of its balances, and the file must give the same one twice.
    return _none_among(closings, _sizes(openings, rows)["size"], rows)[-1:] if _cover(openings, rows) else []


def _not_among(stated: list[StatedBalance], balances: pl.Series, rows: pl.DataFrame) -> list[StatedBalance]:
    sizes = _sizes(stated, rows)
    reached = set(sizes["index"].filter(sizes["size"].is_in(balances.abs().implode())))
    return [each for index, each in enumerate(stated) if index not in reached]


def _none_among(stated: list[StatedBalance], balances: pl.Series, rows: pl.DataFrame) -> list[StatedBalance]:
    """All of them, if they are about all the rows and not one is among the balances."""
    return stated if _cover(stated, rows) and _not_among(stated, balances, rows) == stated else []


def _cover(stated: list[StatedBalance], rows: pl.DataFrame) -> bool:
    return sum({each.file: each.rows for each in stated if each.rows}.values()) == len(rows)


def _sizes(stated: list[StatedBalance], rows: pl.DataFrame) -> pl.DataFrame:
    listed = [(index, text) for index, each in enumerate(stated) for text in each.figures]
    figures = pl.DataFrame(listed, {"index": pl.Int64, "text": pl.String}, orient="row")
    return figures.with_columns(size=read_balances(figures["text"], rows["amount"]).abs())
