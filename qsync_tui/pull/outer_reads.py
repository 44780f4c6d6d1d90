"""Reading outside a strategy's history: before `window.start`, and after now.

The rows are staged like any others, but the coverage is left alone. A system may well refuse such times, so a refusal
is no gap and counts as no error. Whoever needed the time is told that it couldn't be read.
"""

import asyncio
from itertools import pairwise

from qsync_tui.api.kinds import DoubtCode, WindowKind
from qsync_tui.grammars.spans import BEGINNING, Span
from qsync_tui.grammars.times import DAY, HOUR, YEAR, show_time
from qsync_tui.pull.plan.windows import Window
from qsync_tui.pull.window_runner import Runner, planner_of
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.finding_sentences import Doubts

MOST_WINDOWS = 600  # in either direction, for a system that takes only short spans
# The past is read in these steps, so that a system that keeps only recent rows still has those read.
_STEPS_BACK = (35 * DAY, 400 * DAY, 10 * YEAR)
_FAR_AHEAD = 4_102_444_800_000  # the year 2100


def read_back_to(start: int) -> str:
    """The lesson that a strategy keeps once the time from `start` up to its history has been read."""
    return f"read back to={start}"


class Beyond:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._context = runner.context
        self._outcome = runner.outcome
        self._calendar = runner.reading.calendar
        self._name = runner.name
        self._looked_ahead = 0

    @property
    def oldest(self) -> int:
        """The earliest time that the system can be asked for."""
        max_age = self._runner.strategy.window and self._runner.strategy.window.max_age
        return self._calendar.after(self._context.clock.now() - max_age + HOUR) if max_age else BEGINNING

    @property
    def _takes_any_span(self) -> bool:
        settings = self._runner.strategy.window
        return bool(settings and self._calendar.has_end and not (settings.max_span or settings.period))

    async def look_back(self, start: int) -> None:
        """From `start` to where the history begins. The outcome's `unread_before` says what couldn't be read."""
        origin, earliest = self._context.config.start_of(self._name), max(start, self.oldest)
        edges = dict.fromkeys([origin, *(max(origin - step, earliest) for step in _STEPS_BACK)])
        self._runner.windows_beyond = MOST_WINDOWS
        for end, begin in pairwise(edges if earliest < origin else ()):
            if why := await self._read(Span(begin, end)):
                said = Doubts.unread_before(self._name, show_time(end, self._context.config.zone, "%Y-%m-%d"), why)
                self._outcome.unread_before = self._runner.reading.doubt(DoubtCode.PAST_UNREAD, said, str(origin - end))
                return
        if earliest < min(edges) and self._takes_any_span:  # mistyped years and placeholders
            await self._runner.read_beyond([Window(Span(earliest, min(edges)), WindowKind.BEYOND)])
        self._runner.reading.learned.add(read_back_to(start))

    async def look_ahead(self, length: int) -> None:
        """Rows get post-dated, and a wrong zone puts the newest ones ahead."""
        if length <= self._looked_ahead or not self._calendar.has_end:
            return
        self._looked_ahead, now = length, self._context.clock.now()
        reached = min(max(span.end for span in self._outcome.windows), now)
        was_read_to_now = self._outcome.stopped_at_its_clock or now - reached < 2 * self._calendar.tick + HOUR
        self._runner.windows_beyond = MOST_WINDOWS
        if why := await self._read(Span(reached if was_read_to_now else now, now + length)):
            said = Doubts.unread_ahead(self._name, why)
            self._outcome.unread_ahead = self._runner.reading.doubt(DoubtCode.FUTURE_UNREAD, said)

    async def look_far_ahead(self) -> None:
        await self.look_ahead(YEAR)
        if self._takes_any_span and not self._outcome.unread_ahead:
            await self._runner.read_beyond([Window(Span(self._outcome.started + YEAR, _FAR_AHEAD), WindowKind.BEYOND)])

    async def _read(self, span: Span) -> Message | None:
        """Returns why it couldn't be read whole."""
        planner = await asyncio.to_thread(planner_of, self._context, self._name)
        return await self._runner.read_beyond(planner.beyond(span))
