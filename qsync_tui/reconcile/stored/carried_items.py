"""Findings that were accepted only until some date, such as money in transit.

For a receipt of 30 March that is carried until 15 April:

    the range                  the finding is
    March                      accepted
    1 to 12 April              brought forward, and still accepted
    April                      brought forward, and open again
    April, once it is booked   gone
"""

from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from qsync_tui.api.kinds import Cause, Kind
from qsync_tui.api.reconciliation_calls import Carried
from qsync_tui.basics import limits
from qsync_tui.config.model import Config
from qsync_tui.grammars.amounts import money
from qsync_tui.grammars.times import local, moment
from qsync_tui.reconcile.statements import age_of
from qsync_tui.reconcile.stored.acceptances import carried_among
from qsync_tui.store.cursor import Cursor


def brought_forward(
    cursor: Cursor, config: Config, name: str, earlier: pl.DataFrame, settings: str, end: int
) -> tuple[list[Carried], pl.DataFrame]:
    """Of the `earlier` findings, those that are carried; and the findings of those that are open again by `end`."""
    carried = carried_among(cursor, config, name, earlier, settings).sort("position")
    carried = carried.with_columns(accepted=pl.col("covered") & (pl.col("until") >= end))
    found = earlier[carried["position"]].hstack(carried.select("until", "reason", "accepted"))
    listed = [_described(row, end, config.zone) for row in found.head(limits.OPEN_ITEMS).iter_rows(named=True)]
    return listed, found.filter(~pl.col("accepted")).select(earlier.columns)


def _described(row: dict[str, Any], end: int, zone: ZoneInfo) -> Carried:
    return Carried(
        kind=Kind(row["kind"]),
        cause=Cause(row["cause"]),
        key=row["key"],
        time=moment(row["time"], zone),
        amount=None if row["amount"] is None else money(row["amount"]),
        currency=row["currency"],
        age=age_of(row["time"], end),
        until=local(row["until"] - 1, zone).date(),
        accepted=row["accepted"],
        reason=row["reason"],
    )
