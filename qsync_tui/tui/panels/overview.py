"""Every concern at once, and what to do next."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.kinds import Status, Verdict
from qsync_tui.api.screen import NextStep, ReconciliationView, StrategyView
from qsync_tui.display.parts import ACCENT, QUIET, WARN, line, number, percent, plain
from qsync_tui.display.progress import fraction_done
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.screen import About, Card, Col, Does, Empty, Guide, Press, Say, Title
from qsync_tui.display.status import lag, next_run
from qsync_tui.times import to_ms
from qsync_tui.tui.columns import Column
from qsync_tui.tui.drawing import axis, bar, legend, sparkline, strip
from qsync_tui.tui.flows import pulling, scheduling
from qsync_tui.tui.keys import Key
from qsync_tui.tui.layout import as_many_as_fit, indented, rule, wrapped
from qsync_tui.tui.panels import steps
from qsync_tui.tui.panels.base import Panel
from qsync_tui.tui.panels.cards import CARD_LINES, brief_cards, card
from qsync_tui.tui.shell import Place, Shell, Tab
from qsync_tui.tui.table import Table, listed

_LEAST_STEP_LINES = 6  # with their rule
_LEAST_STRATEGIES = 3


def _troubles(view: StrategyView) -> tuple[bool, ...]:
    status = view.status
    return bool(view.open_gaps), bool(status.unmapped), bool(status.paused), bool(status.duplicate_rate)


class Overview(Panel):
    TITLE, ABOUT = Title.overview, About.overview

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)

        def step_id(step: NextStep) -> str:
            return step.id

        def name_of(view: StrategyView) -> str:
            return view.status.name

        def troubled_first() -> list[StrategyView]:
            return sorted(shell.overview.strategies, key=_troubles, reverse=True)

        self.steps = Table(
            partial(steps.columns, shell), listed(lambda: shell.overview.steps, step_id), step_id, follows_top=True
        )
        self.strategies = Table(self._strategy_columns, listed(troubled_first, name_of), name_of, follows_top=True)

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return self.steps, self.strategies

    def _strategy_columns(self) -> list[Column[StrategyView]]:
        def duplicates(view: StrategyView) -> Text:
            rate = view.status.duplicate_rate
            return line((f"{percent(rate)} ", WARN if rate else QUIET), sparkline(view.trend, 6, least_peak=0.01))

        return [
            Column(Heading.strategy(), lambda it: it.status.name, least=10),
            Column(self._axis, lambda it: partial(self._coverage, it), least=12, fills=True),
            Column(Heading.rows(), lambda it: number(it.status.records), right=True, optional=True),
            Column(Heading.lag(), lambda it: lag(it.status), right=True),
            Column(Col.duplicates(), duplicates, right=True),
            Column(Heading.gaps(), lambda it: number(it.open_gaps, f"bold {WARN}"), right=True),
            Column(Col.unmapped(), lambda it: number(len(it.status.unmapped), f"bold {WARN}"), right=True),
            Column(Heading.next(), lambda it: next_run(it.status, "%H:%M"), right=True, optional=True),
        ]

    def _axis(self, width: int) -> str:
        start, end = self.shell.overview.timeline
        return axis(self.shell.time(start, "%m-%d"), self.shell.time(end, "%m-%d"), width)

    def _coverage(self, view: StrategyView, width: int) -> Text:
        parts = [part for job in self.shell.jobs for part in job.progress if part.name == view.status.name]
        running = [part for part in parts if part.done < part.total > 2]
        if running and not view.stretches:
            return bar(fraction_done(*running), width)
        tail = plain(f" {fraction_done(*running):>4.0%}", ACCENT) if running else Text()
        return strip(view.stretches, view.origin, self.shell.overview.timeline, width)[: width - len(tail)] + tail

    def draw(self, width: int, height: int) -> list[Text]:
        overview, count = self.shell.overview, max(len(self.shell.overview.strategies), 1)
        lines = self._reconciliations(width, height - _LEAST_STEP_LINES - 2 - min(count, _LEAST_STRATEGIES))
        room = height - len(lines) - 2
        for_steps = max(_LEAST_STEP_LINES, min(len(overview.steps) + 1, room * 2 // 3, 2 * _LEAST_STEP_LINES))
        in_view = max(min(count, room - for_steps), 1)
        if self.shell.jobs:
            self.strategies.forget_drawing()  # for their progress
        lines.append(self._strategies_rule(width))
        is_focused = self.focused is self.strategies
        lines += self.strategies.draw(width, in_view + 1, (0, len(lines)), focused=is_focused, empty=Empty.strategies())
        lines.append(rule(line((Title.next_steps(), "bold")), self.steps.place, width, focused=not is_focused))
        waiting = any(each.reading or not each.summary for each in overview.reconciliations)
        waiting = waiting or any(each.reading for each in overview.strategies)
        empty = Empty.steps_to_come() if waiting else Empty.steps()
        return lines + self.steps.draw(width, height - len(lines), (0, len(lines)), focused=not is_focused, empty=empty)

    def _reconciliations(self, width: int, room: int) -> list[Text]:
        """In as much detail as there is room for."""
        views = self.shell.overview.reconciliations
        if not views:
            return indented(wrapped(plain(Empty.reconciliations(), QUIET), width - 2))
        if len(views) * CARD_LINES <= room:
            return [each for view in views for each in card(self.shell, view, width)]
        if len(views) <= room:
            return list(brief_cards(self.shell, views, width, 2 if 2 * len(views) <= room else 1))
        shown, others = (worst := sorted(views, key=_passes))[: max(room - 1, 1)], worst[max(room - 1, 1) :]
        more = Card.more(len(others), sum(not _passes(each) for each in others))
        return [*brief_cards(self.shell, shown, width, 1), plain(f" {more}", QUIET)]

    def _strategies_rule(self, width: int) -> Text:
        """Its totals count the strategies that are out of view too."""
        views = self.shell.overview.strategies
        gaps, values = sum(each.open_gaps for each in views), sum(len(each.status.unmapped) for each in views)
        repeating = sum(bool(each.status.duplicate_rate) for each in views)
        totals = [(Say.gaps(gaps), gaps), (Say.unmapped(values), values), (Say.repeating(repeating), repeating)]
        title = line((Title.strategies(len(views)), "bold"))
        parts = [plain(said, WARN if count else QUIET) for said, count in totals]
        return rule(
            title, as_many_as_fit(parts, width - title.cell_len - 9), width, focused=self.focused is self.strategies
        )

    def keys(self) -> Iterator[Key]:
        shell, view = self.shell, self.strategies.selected
        if self.focused is self.strategies and view:
            name, stopped = view.status.name, scheduling.is_stopped(view.status)
            toggle = partial(scheduling.toggle_pause, shell, view.status)
            yield Key("enter", Press.windows, partial(shell.go_to, Place(Tab.WINDOWS, name)), Does.open_windows)
            gaps = [
                (to_ms(it.start), to_ms(it.end)) for it in view.status.gaps if it.status in (Status.GAP, Status.FAILED)
            ]
            yield Key("r", Press.rerun, partial(pulling.rerun, shell, name, gaps), Does.rerun_strategy, writes=True)
            yield Key("p", Press.resume if stopped else Press.pause, toggle, Does.pause, writes=True)
        else:
            yield from steps.keys(shell, self.steps.selected)
        yield from super().keys()

    def more_help(self) -> Iterator[RenderableType]:
        yield from ("", legend(), plain(Guide.card(), QUIET))


def _passes(view: ReconciliationView) -> bool:
    return bool(view.summary and view.summary.verdict is Verdict.PASS)
