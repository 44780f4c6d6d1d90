"""The rows that have no partner yet, in which a `match` rule is looked for."""

from dataclasses import dataclass
from datetime import tzinfo

import polars as pl

from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.inference.column_kinds import columns_of
from qsync_tui.inference.daily_totals import Dated
from qsync_tui.suggest.staged_rows import StagedRows

_MOST_ROWS = 50_000  # of each side, to look at
_REACHES = {"1h": HOUR} | {f"{days}d": days * DAY for days in (1, 2, 3, 5, 7, 10, 15, 31)}
NEAR = 7 * DAY


@dataclass(frozen=True)
class Leftovers:
    """One side's rows that have no partner."""

    dated: Dated
    times: pl.Series

    @classmethod
    def of(cls, rows: StagedRows, unpaired: pl.DataFrame, zone: tzinfo) -> "Leftovers":
        """`unpaired` has the `hash`, the `time` and the `amount` of each."""
        first = unpaired.sort("time", maintain_order=True).head(_MOST_ROWS)
        dated = Dated(columns_of(rows.flat(first["hash"])), first["amount"], days_of(first["time"], zone))
        return cls(dated, first["time"])


def days_of(times: pl.Series, zone: tzinfo) -> pl.Series:
    """Calendar days, as a `sum` rule counts them."""
    return times.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(str(zone)).dt.date().to_physical().cast(pl.Int64)


def usual_reach(lags: pl.Series) -> str | None:
    """The shortest usual time that holds nearly all of them. Longer lags are chance."""
    longest = lags.filter(lags <= max(_REACHES.values())).quantile(0.99, "higher")
    return None if longest is None else next(name for name, reach in _REACHES.items() if longest <= reach)
