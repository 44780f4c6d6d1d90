"""The variables with which a window is asked for, in a request or a query alike."""

from datetime import tzinfo
from typing import Any

from qsync_tui.config.settings import Strategy
from qsync_tui.config.template_language import Moment
from qsync_tui.grammars.spans import Span
from qsync_tui.grammars.times import DAY, HOUR, local, midnight, to_ms

TIMES = frozenset({"LAST_SYNC_TIME", "CURRENT_TIME", "PERIOD"})


def time_variables(strategy: Strategy, asked: Span | None, zone: tzinfo, now: int) -> dict[str, Any]:
    if asked is None:
        return {"CURRENT_TIME": Moment(now)}
    period = strategy.window and strategy.window.period
    if not period:
        return {"LAST_SYNC_TIME": Moment(asked.start), "CURRENT_TIME": Moment(asked.end), "PERIOD": None}
    # A period is named by its own first and last moment, never by a neighbour's.
    later = asked.start + (32 * DAY if period == "month" else DAY + 2 * HOUR)
    end = midnight(to_ms(local(later, zone).replace(day=1)) if period == "month" else later, zone)
    number = int(local(asked.start, zone).strftime("%Y%m" if period == "month" else "%Y%m%d"))
    return {"LAST_SYNC_TIME": Moment(asked.start), "CURRENT_TIME": Moment(end - 1), "PERIOD": number}
