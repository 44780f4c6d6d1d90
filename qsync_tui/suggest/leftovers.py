"""The rows that have no partner yet, in which a `match` rule is looked for."""

from dataclasses import dataclass

import polars as pl

from qsync_tui.api.kinds import Kind, Role
from qsync_tui.grammars.times import DAY, HOUR
from qsync_tui.inference.column_kinds import columns_of
from qsync_tui.inference.daily_totals import Dated
from qsync_tui.suggest.core_settings import days_of
from qsync_tui.suggest.workbench import Attempt, Workbench

_UNPAIRED = [Kind.MISSING.value, Kind.EXTRA.value, Kind.NO_KEY.value]
_MOST_ROWS = 50_000  # of each side, to look at
_REACHES = {"1h": HOUR} | {f"{days}d": days * DAY for days in (1, 2, 3, 5, 7, 10, 15, 31)}
NEAR = 7 * DAY


@dataclass(frozen=True)
class Leftovers:
    """One side's rows that have no partner."""

    dated: Dated
    times: pl.Series


def unpaired_rows(attempt: Attempt, role: Role) -> pl.Series:
    """Their hashes."""
    return attempt.result.findings.filter(pl.col("kind").is_in(_UNPAIRED))[f"{role.value}_hash"].drop_nulls()


def leftovers_of(bench: Workbench) -> dict[Role, Leftovers]:
    current, sides = bench.current, {}
    for role, rows in bench.rows.items():
        hashes = unpaired_rows(current, role).implode()
        frame = rows.frame.select("hash", time=rows.times(current.config), amount=current.amounts(role))
        frame = frame.filter(pl.col("hash").is_in(hashes)).sort("time", maintain_order=True).head(_MOST_ROWS)
        dated = Dated(columns_of(rows.flat(frame["hash"])), frame["amount"], days_of(frame["time"], bench))
        sides[role] = Leftovers(dated, frame["time"])
    return sides


def usual_reach(lags: pl.Series) -> str | None:
    """The shortest usual time that holds nearly all of them. Longer lags are chance."""
    longest = lags.filter(lags <= max(_REACHES.values())).quantile(0.99, "higher")
    return None if longest is None else next(name for name, reach in _REACHES.items() if longest <= reach)
