"""How finely a strategy states its times, found by rendering them, so that any filter or pattern is understood."""

from datetime import UTC, tzinfo
from itertools import takewhile
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from qsync_tui.config import templates
from qsync_tui.config.settings import Strategy
from qsync_tui.config.template_language import SECRET, ZONE, Moment, RenderError
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND

_EDGES = ("LAST_SYNC_TIME", "CURRENT_TIME")
_NEW_YEAR = 1_767_225_600_000  # 2026-01-01T00:00Z
_JANUARY = 31 * DAY
_WITH_CLOCK_CHANGES = ZoneInfo("Europe/Berlin")
_FIRST_HALF_PAST_TWO = 1_792_888_200_000  # 2026-10-25, when Berlin has 02:30 twice


class Precision(NamedTuple):
    tick: int
    wall_clock: bool  # times are sent as local text without an offset
    has_end: bool  # False where the request says only "since"
    in_a_zone: bool = True  # False for epochs, which are the same in every zone


def precision_of(strategy: Strategy) -> Precision | None:
    """None where the times don't even change from one day to the next."""
    if strategy.table:
        return Precision(SECOND, wall_clock=True, has_end=True)
    times = [time for edge in _EDGES for time in _times_in(strategy.asks, edge)]
    ticks = [time.tick() for time in times]
    if not (ticks and all(ticks)):
        return None
    twice = (_FIRST_HALF_PAST_TWO, _FIRST_HALF_PAST_TWO + HOUR)
    return Precision(
        max(ticks),
        wall_clock=any(
            time.at(twice[0], _WITH_CLOCK_CHANGES) == time.at(twice[1], _WITH_CLOCK_CHANGES) for time in times
        ),
        has_end="CURRENT_TIME" in templates.variables_in(strategy.asks),
        in_a_zone=any(time.at(_NEW_YEAR) != time.at(_NEW_YEAR, _WITH_CLOCK_CHANGES) for time in times),
    )


class _Time(NamedTuple):
    """The templates that together state one edge of a window: one text, or a year, a month, a day and so on."""

    edge: str
    texts: list[str]

    def at(self, instant: int, zone: tzinfo = UTC) -> list[Any]:
        return [_rendered(text, self.edge, instant, zone) for text in self.texts]

    def changes_in(self, step: int) -> bool:
        return self.at(_NEW_YEAR + step) != self.at(_NEW_YEAR)

    def tick(self) -> int:
        """The finest step that shows, with all the coarser ones: minutes say nothing without the hour. 0 if none."""
        return min(takewhile(self.changes_in, (DAY, HOUR, MINUTE, SECOND, 1)), default=0)


def _times_in(request: Any, edge: str) -> list[_Time]:
    """Where a request states an edge whole more than once, the server may go by the coarsest, so each counts."""
    texts = [text for text in templates.texts(request) if edge in templates.variables_in(text)]
    alone = (_Time(edge, [text]) for text in texts)
    whole = [time for time in alone if time.changes_in(DAY) and time.changes_in(_JANUARY)]
    return whole or ([_Time(edge, texts)] if texts else [])


def _rendered(text: str, edge: str, instant: int, zone: tzinfo) -> Any:
    variables: dict[str, Any] = dict.fromkeys(templates.variables_in(text), 1)
    variables |= dict.fromkeys(_EDGES, Moment(_NEW_YEAR)) | {edge: Moment(instant), ZONE: zone, SECRET: str}
    try:
        return templates.render(text, variables)
    except RenderError:
        return instant  # the template's error is reported by the first real request
