"""Looking past now in a target that takes local times. With a wrong zone, its latest documents lie there."""

from qsync_tui import exact
from qsync_tui.config.settings import Side
from qsync_tui.pull.calendar import Calendar
from qsync_tui.pull.context import Context, Progress
from qsync_tui.pull.listing import Reading
from qsync_tui.pull.planning import Window
from qsync_tui.pull.rows import Stager, key_of
from qsync_tui.pull.runner import session_for
from qsync_tui.pull.window import read_window
from qsync_tui.spans import Span
from qsync_tui.times import HOUR

_FURTHEST_ZONES = 26 * HOUR


async def keys_dated_ahead(context: Context, target: Side, since: int) -> set[str | None]:
    """Nothing is staged, and a server that refuses to be asked about the future gives no keys."""
    strategy, zone = context.config.strategy(target.strategy), context.config.zone_of(target.strategy)
    calendar, stager = Calendar.of(strategy, zone), Stager(strategy, zone)
    session = session_for(context, target.strategy)
    if not (session and strategy.window and calendar.wall_clock and calendar.has_end):
        return set()
    longest = (strategy.window.max_span or 2 * _FURTHEST_ZONES) - 3 * calendar.tick
    window = Window(Span(since, since + max(min(_FURTHEST_ZONES, longest), 1)))
    reading = Reading(session, stager, calendar, context.clock, Progress())
    rows = (await read_window(reading, strategy, window, twins=False)).rows
    documents = (stager.document(exact.loads(bytes(row.raw)), strategy.parts[row.part]) for row in rows)
    return {key_of([exact.dig(document, path) for path in target.key]) for document in documents}
