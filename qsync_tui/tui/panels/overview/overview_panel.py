"""Every concern at once, and what to do next."""

from collections.abc import Iterator
from typing import TypeVar

from rich.console import RenderableType
from textual.app import ComposeResult

from qsync_tui.api.engine_calls import StrategyStatus
from qsync_tui.api.kinds import Status
from qsync_tui.api.reconciliation_calls import Choice
from qsync_tui.api.screen_calls import (
    AlertStep,
    ApprovalStep,
    DoubtStep,
    FindingsStep,
    MapStep,
    NextStep,
    PullStep,
    RerunStep,
    SetUpStep,
)
from qsync_tui.api.setup_calls import Suggest
from qsync_tui.display.close_view import approval_details
from qsync_tui.display.pieces import QUIET, plain
from qsync_tui.grammars.times import to_ms
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.dialogs.dialog import Notice
from qsync_tui.tui.flows import (
    accept_flow,
    close_flow,
    deliver_flow,
    map_flow,
    note_flow,
    pause_flow,
    pull_flow,
    set_up_flow,
    suggest_flow,
)
from qsync_tui.tui.flows.selections import Scope
from qsync_tui.tui.panels.overview.step_table import StepTable
from qsync_tui.tui.panels.overview.strategy_table import StrategyTable
from qsync_tui.tui.panels.overview.verdicts import Verdicts
from qsync_tui.tui.panels.panel import OTHER_LIST, Panel, Place, Stack, heading
from qsync_tui.tui.widgets.charts import legend
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.dialog_sentences import Ask
from qsync_tui.wording.sentences.key_sentences import About, Does, Guide, Press
from qsync_tui.wording.sentences.screen_sentences import Title

_Step = TypeVar("_Step", bound=NextStep)


def _filter(step: FindingsStep) -> str:
    return f"kind:{step.group.kind} cause:{step.group.cause}"


def _scopes(step: FindingsStep) -> list[Scope]:
    return [Scope(Ask.whole_group, Choice(_filter(step)))]


class Overview(Panel):
    TITLE = Title.overview
    ABOUT = About.overview
    BINDINGS = [
        key("enter", "open_step", Press.open, Does.open_step),
        key("enter", "open_windows", Press.windows, Does.open_windows),
        key("r", "rerun_gap", Press.rerun, Does.rerun_gap),
        key("r", "rerun_strategy", Press.rerun, Does.rerun_strategy),
        key("m", "map", Press.map, Does.map),
        key("d", "deliver", Press.deliver, Does.deliver_group),
        key("a", "accept", Press.accept, Does.accept_step),
        key("a", "approve", Press.approve, Does.approve),
        key("X", "refuse", Press.refuse, Does.refuse),
        key("n", "note", Press.note, Does.note_group),
        key("i", "suggest", Press.suggest, Does.suggest),
        key("p", "pause", Press.pause, Does.pause),
        key("p", "resume", Press.resume),
        OTHER_LIST,
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.strategies = StrategyTable(desk)
        self.steps = StepTable(desk)
        self.table = self.steps

    def compose(self) -> ComposeResult:
        yield Verdicts(self.desk)
        with Stack():
            yield Readout(self.strategies.heading)
            yield self.strategies
            yield heading(Title.next_steps, over=self.steps)
            yield self.steps

    def redraw(self) -> None:
        self.query_one(Verdicts).fit()
        self.strategies.show_progress()
        super().redraw()

    def more_help(self) -> Iterator[RenderableType]:
        yield from ("", legend(), plain(Guide.card(), QUIET))

    # On a step

    @property
    def _step(self) -> NextStep | None:
        return self.steps.selected if self.table is self.steps else None

    def _nearest(self, kind: type[_Step]) -> _Step | None:
        """The selected step if it is of that kind, or else the most pressing one that is."""
        steps = [self._step, *self.desk.overview.steps] if self._step else []
        return next((each for each in steps if isinstance(each, kind)), None)

    @action(when=lambda self: self._step)
    async def action_open_step(self) -> None:
        match step := self._step:
            case RerunStep(gap=gap):
                self.visit(Place("windows", gap.strategy, row=f"{gap.start}-{gap.end}"))
            case MapStep(unmapped=entry):
                self.visit(Place("unmapped", row=f"{step.strategy} {entry.field} {entry.value}"))
            case FindingsStep():
                self.visit(Place("reconcile", step.name, _filter(step)))
            case DoubtStep():
                await self.desk.ask(Notice(Ask.doubt_in(step.name), [plain(step.said)]))
            case ApprovalStep(approval=approval):
                await self.desk.ask(Notice(Approving.asked(), approval_details(approval)))
            case PullStep():
                self.visit(Place("windows", step.strategy))
            case SetUpStep():
                await self._set_up()
            case AlertStep(alert=alert):
                self.visit(Place("alerts", row=str(alert.id)))

    async def _set_up(self) -> None:
        if self.desk.writer and not self.desk.read_only and (name := await set_up_flow.guide(self.desk)):
            self.visit(Place("reconcile", name))

    @action(when=lambda self: self._nearest(RerunStep), writes=True)
    async def action_rerun_gap(self) -> None:
        if step := self._nearest(RerunStep):
            await pull_flow.rerun_gap(self.desk, step.gap)

    @action(when=lambda self: self._nearest(MapStep), writes=True)
    async def action_map(self) -> None:
        if step := self._nearest(MapStep):
            await map_flow.map_value(self.desk, step.unmapped.table, step.unmapped.value)

    @action(when=lambda self: self.steps.can_be_delivered(self._step), writes=True)
    async def action_deliver(self) -> None:
        if isinstance(step := self._step, FindingsStep):
            await deliver_flow.deliver(self.desk, step.name, _scopes(step))

    def can_accept(self) -> bool:
        step = self._step
        return isinstance(step, RerunStep | FindingsStep) or (isinstance(step, DoubtStep) and bool(step.code))

    @action(when=can_accept, writes=True)
    async def action_accept(self) -> None:
        match step := self._step:
            case RerunStep(gap=gap):
                await accept_flow.accept_gaps(self.desk, gap.strategy, [(gap.start, gap.end)])
            case DoubtStep():
                await accept_flow.accept_doubt(self.desk, step)
            case FindingsStep():
                await accept_flow.accept(self.desk, step.name, _scopes(step))

    @action(when=lambda self: isinstance(self._step, FindingsStep), writes=True)
    async def action_note(self) -> None:
        if isinstance(step := self._step, FindingsStep):
            await note_flow.note(self.desk, step.name, _scopes(step))

    @action(when=lambda self: isinstance(self._step, ApprovalStep), writes=True)
    async def action_approve(self) -> None:
        if isinstance(step := self._step, ApprovalStep):
            await close_flow.approve(self.desk, step.approval)

    @action(when=lambda self: isinstance(self._step, ApprovalStep), writes=True)
    async def action_refuse(self) -> None:
        if isinstance(step := self._step, ApprovalStep):
            await close_flow.refuse(self.desk, step.approval)

    @action(when=lambda self: isinstance(self._step, FindingsStep), writes=True)
    async def action_suggest(self) -> None:
        if isinstance(step := self._step, FindingsStep):
            await suggest_flow.suggest(self.desk, Suggest(step.name))

    # On a strategy

    @property
    def _strategy(self) -> StrategyStatus | None:
        view = self.strategies.selected
        return view.status if view and self.table is self.strategies else None

    @action(when=lambda self: self._strategy)
    def action_open_windows(self) -> None:
        self.visit(Place("windows", self.strategies.row.status.name))

    @action(when=lambda self: self._strategy, writes=True)
    async def action_rerun_strategy(self) -> None:
        status = self.strategies.row.status
        gaps = [each for each in status.gaps if each.status in (Status.GAP, Status.FAILED)]
        await pull_flow.rerun(self.desk, status.name, [(to_ms(each.start), to_ms(each.end)) for each in gaps])

    @action(when=lambda self: self._strategy and not pause_flow.is_stopped(self._strategy), writes=True)
    async def action_pause(self) -> None:
        await pause_flow.toggle_pause(self.desk, self.strategies.row.status)

    @action(when=lambda self: self._strategy and pause_flow.is_stopped(self._strategy), writes=True)
    async def action_resume(self) -> None:
        await pause_flow.toggle_pause(self.desk, self.strategies.row.status)
