"""The overview's strategies, the troubled ones first."""

from functools import partial

from rich.text import Text

from qsync_tui.api.screen_calls import StrategyView
from qsync_tui.display.figures import percent
from qsync_tui.display.pieces import ACCENT, QUIET, WARN, line, number, plain
from qsync_tui.display.progress_view import fraction_done
from qsync_tui.display.status_view import lag, next_run
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.widgets.charts import axis, bar, sparkline, strip
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.row_cursor import listed
from qsync_tui.tui.widgets.typesetting import as_many_as_fit, rule
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Col, Empty, Say, Title


def _troubles(view: StrategyView) -> tuple[bool, ...]:
    return bool(view.open_gaps), bool(view.status.unmapped), bool(view.status.paused), bool(view.duplicate_rate)


def _name(view: StrategyView) -> str:
    return view.status.name


def _duplicates(view: StrategyView) -> Text:
    rate = plain(percent(view.duplicate_rate), WARN if view.duplicate_rate else QUIET)
    return line(rate, " ", sparkline(view.trend, 6, least_peak=0.01))


class StrategyTable(LongTable[StrategyView]):
    def __init__(self, desk: Desk) -> None:
        rows = listed(lambda: sorted(desk.overview.strategies, key=_troubles, reverse=True), _name)
        super().__init__(desk, self._strategy_columns, rows, _name, empty=Empty.strategies, follows_top=True)
        self._jobs = desk.jobs

    def _strategy_columns(self) -> list[Column[StrategyView]]:
        start, end = (self.desk.time(edge, "%m-%d") for edge in self.desk.overview.timeline)
        return [
            Column(Heading.strategy(), _name, least=10),
            Column(partial(axis, start, end), lambda it: partial(self._coverage, it), least=12, fills=True),
            Column(Heading.rows(), lambda it: number(it.status.records), right=True, optional=True),
            Column(Heading.lag(), lambda it: lag(it.status), right=True),
            Column(Col.duplicates(), _duplicates, right=True),
            Column(Heading.gaps(), lambda it: number(it.open_gaps, f"bold {WARN}"), right=True),
            Column(Col.unmapped(), lambda it: number(len(it.status.unmapped), f"bold {WARN}"), right=True),
            Column(Heading.next(), lambda it: next_run(it.status, "%H:%M"), right=True, optional=True),
        ]

    def _coverage(self, view: StrategyView, width: int) -> Text:
        parts = [part for job in self.desk.jobs for part in job.progress if part.name == view.status.name]
        running = [part for part in parts if part.done < part.total and part.total > 2]
        if running and not view.stretches:
            return bar(fraction_done(*running), width)
        tail = plain(f" {fraction_done(*running):>4.0%}", ACCENT) if running else Text()
        return strip(view.stretches, view.origin, self.desk.overview.timeline, width)[: width - len(tail)] + tail

    def show_progress(self) -> None:
        if self.desk.jobs != self._jobs:
            self._jobs = self.desk.jobs
            self.redraw(cells_too=True)

    def heading(self, width: int) -> list[Text]:
        """Its totals count the strategies that are out of view too."""
        views = self.desk.overview.strategies
        totals = (
            (Say.gaps, sum(each.open_gaps for each in views)),
            (Say.unmapped, sum(len(each.status.unmapped) for each in views)),
            (Say.repeating, sum(bool(each.duplicate_rate) for each in views)),
        )
        title = plain(Title.strategies(len(views)), "bold")
        parts = [plain(said(count), WARN if count else QUIET) for said, count in totals]
        return [rule(title, as_many_as_fit(parts, width - title.cell_len - 9), width, focused=self.has_focus)]
