"""The line above the footer: what has just happened, the running job, and the clock."""

from collections.abc import Sequence

from rich.text import Text

from qsync_tui.api.protocol import Job, Progress
from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, WARN, line, plain
from qsync_tui.display.progress_view import fraction_done, progress_words
from qsync_tui.grammars.times import SECOND, show_duration
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.widgets.charts import bar
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.tui.widgets.typesetting import cut, spread
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.screen_sentences import Framing


class StatusLine(Readout):
    def __init__(self, desk: Desk) -> None:
        super().__init__(self._lines)
        self._desk = desk
        self._was_in_front = True

    def on_mount(self) -> None:
        self._desk.changed.subscribe(self, lambda _: self.redraw(), immediate=True)
        self.set_interval(0.75, self.redraw)  # a message grows old, and a wait grows long, with no event

    def redraw(self) -> None:
        """Behind a dialog any change would send the whole screen, so there it is brought up to date just once."""
        if self.screen.is_active or self._was_in_front:
            super().redraw()
        self._was_in_front = self.screen.is_active

    def _lines(self, width: int) -> list[Text]:
        """What is said comes before the clock."""
        desk = self._desk
        news = self._news()
        right = plain(f"{Framing.read_only()}  " if desk.read_only else "", WARN)
        if desk.is_connected:
            scheduler = (Framing.scheduler(), GOOD) if desk.overview.scheduler else (Framing.no_scheduler(), QUIET)
            clock = desk.time(desk.overview.now, "  %H:%M %z").removesuffix("00")
            right = line(right, scheduler, (clock, QUIET))
        return [spread(news, right if news.cell_len + right.cell_len < width else Text(), width)]

    def _news(self) -> Text:
        desk = self._desk
        config_error = desk.overview.config_error if desk.is_connected else None
        if trouble := desk.trouble or str(config_error or ""):
            return plain("✗ " + trouble.replace(f"{desk.client.place.config.parent}/", "").split("\n")[0], BAD)
        if not desk.is_connected:
            return plain(Framing.connecting() if desk.has_config else "", QUIET)
        if desk.gate.is_overdue:
            return plain(Ask.working(), ACCENT)
        return desk.message or _job_line(desk.jobs)


def time_left(job: Job) -> Message | None:
    done = fraction_done(*job.progress)
    return Framing.left(show_duration(max(job.elapsed * (1 - done) / done, SECOND))) if 0.1 < done < 1 else None


def _job_line(jobs: Sequence[Job]) -> Text:
    if not jobs:
        return Text()
    parts = jobs[0].progress
    done, total, rows = (sum(getattr(part, name) for part in parts) for name in ("done", "total", "rows"))
    summed = Progress("", any(part.counts_rows for part in parts), done, total, rows=rows)
    name = line(("▶ ", ACCENT), cut(jobs[0].title, 24), f" +{len(jobs) - 1}" if jobs[1:] else "")
    return line(name, " ", bar(fraction_done(*parts), 8), " ", (time_left(jobs[0]) or progress_words(summed), QUIET))
