"""How finely a strategy states its times, found by rendering them, so that any filter or pattern is understood."""

from datetime import UTC, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from qsync_tui.config import templates
from qsync_tui.config.language import SECRET, ZONE, Moment, RenderError
from qsync_tui.config.settings import Strategy
from qsync_tui.times import DAY, HOUR, MINUTE, SECOND

_EDGES = ("LAST_SYNC_TIME", "CURRENT_TIME")
_NEW_YEAR = 1_767_225_600_000  # 2026-01-01T00:00Z
_WITH_CLOCK_CHANGES = ZoneInfo("Europe/Berlin")
_FIRST_HALF_PAST_TWO = 1_792_888_200_000  # 2026-10-25, when Berlin has 02:30 twice


class Precision(NamedTuple):
    tick: int
    wall_clock: bool  # times are sent as local text without an offset
    has_end: bool  # False where the request says only "since"


def precision_of(strategy: Strategy) -> Precision | None:
    """None where the times don't even change from one day to the next."""
    if strategy.table:
        return Precision(SECOND, wall_clock=True, has_end=True)
    ticks, wall_clock = [], False
    for text in templates.texts(strategy.asks):
        for edge in templates.variables_in(text).intersection(_EDGES):
            first = _rendered(text, edge, _NEW_YEAR, UTC)
            steps = (1, SECOND, MINUTE, HOUR, DAY)
            ticks.append(next((tick for tick in steps if _rendered(text, edge, _NEW_YEAR + tick, UTC) != first), 0))
            twice = [_rendered(text, edge, _FIRST_HALF_PAST_TWO + hour, _WITH_CLOCK_CHANGES) for hour in (0, HOUR)]
            wall_clock |= twice[0] == twice[1]
    has_end = "CURRENT_TIME" in templates.variables_in(strategy.asks)
    return Precision(max(ticks), wall_clock, has_end) if ticks and all(ticks) else None


def _rendered(text: str, edge: str, instant: int, zone: tzinfo) -> Any:
    variables: dict[str, Any] = dict.fromkeys(templates.variables_in(text), 1)
    variables |= dict.fromkeys(_EDGES, Moment(_NEW_YEAR)) | {edge: Moment(instant), ZONE: zone, SECRET: str}
    try:
        return templates.render(text, variables)
    except RenderError:
        return instant  # the first real request reports it
