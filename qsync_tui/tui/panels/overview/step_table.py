"""The overview's next steps: what each says, what it would clear, and the key that takes it."""

from functools import partial
from operator import attrgetter
from typing import assert_never

from rich.text import Text

from qsync_tui.api.kinds import Cause, Kind, Status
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
from qsync_tui.api.setup_calls import SHAPES
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import amount
from qsync_tui.display.pieces import ACCENT, BAD, QUIET, STATES, WARN, line, plain
from qsync_tui.tui.bindings import hint
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.widgets.charts import largest_first
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.row_cursor import listed
from qsync_tui.tui.widgets.typesetting import as_many_as_fit
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.close_sentences import Approving
from qsync_tui.wording.sentences.finding_sentences import Doubts
from qsync_tui.wording.sentences.key_sentences import Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.screen_sentences import Col, Empty, Say
from qsync_tui.wording.sentences.setup_sentences import Steps

_READY_TO_SEND = (Cause.UNKNOWN, Cause.WAS_UNMAPPED, Cause.DELIVERY_FAILED)


def _count(step: NextStep) -> Text:
    return plain(f"{step.clears.findings:,}" if step.clears.findings else "", "bold")


def _worth(step: NextStep) -> str:
    return next((amount(each.amount) for each in largest_first(step.clears.money)), "")


def _currencies(step: NextStep) -> Text:
    amounts = largest_first(step.clears.money)
    if not amounts:
        return Text()
    return line((amounts[0].currency, QUIET), (" …" if amounts[1:] else "", QUIET))


def _findings(step: FindingsStep, width: int) -> Text:
    said = line(("✗ ", BAD), f"{step.name} ", Say.kind_and_cause(step.group.kind, step.group.cause), "  ")
    shared = [plain(it.replace(" = ", "="), QUIET) for it in sorted(step.group.shared, key=lambda it: " = " not in it)]
    return said + as_many_as_fit(shared, width - said.cell_len, more="")  # a cut code would read as another store's


class StepTable(LongTable[NextStep]):
    def __init__(self, desk: Desk) -> None:
        rows = listed(lambda: desk.overview.steps, attrgetter("id"))
        super().__init__(desk, self._step_columns, rows, attrgetter("id"), empty=self._why_none, follows_top=True)

    def _why_none(self) -> Message:
        overview = self.desk.overview
        is_reading = any(each.reading for each in overview.strategies)
        is_comparing = any(each.reading or not each.summary for each in overview.reconciliations)
        return Empty.steps_to_come() if is_reading or is_comparing else Empty.steps()

    def _step_columns(self) -> list[Column[NextStep]]:
        return [
            Column(Col.step(), lambda it: partial(self._said, it), least=20, fills=True),
            Column(Col.clears(), _count, right=True, sparse=True),
            Column(Heading.amount(), _worth, right=True, sparse=True),
            Column("", _currencies, sparse=True),
            Column("", self._remedy),
        ]

    def _said(self, step: NextStep, width: int) -> Text:
        match step:
            case RerunStep(gap=gap):
                span = self.desk.span(gap.start, gap.end)
                return line(STATES[gap.status], f" {gap.strategy} {span}  ", (gap.reason, QUIET))
            case MapStep(unmapped=entry):
                rows = "" if step.clears.findings else f"  {Say.rows(entry.rows)}"
                return line(("! ", WARN), Say.no_mapping(entry.field, visible_key(entry.value)), (rows, QUIET))
            case FindingsStep():
                return _findings(step, width)
            case DoubtStep():
                return line(("? ", WARN), f"{step.name} ", step.said)
            case ApprovalStep(approval=approval):
                return line(("… ", WARN), Approving.asks(approval.actor, approval.what))
            case PullStep():
                return line(("░ ", QUIET), Doubts.never_pulled(step.strategy))
            case SetUpStep():
                return line(("+ ", ACCENT), Steps.no_reconciliation())
            case AlertStep(alert=alert):
                return line(("! ", BAD), f"{alert.subject} ", str(alert.message).split("\n")[0])
        assert_never(step)

    def _remedy(self, step: NextStep) -> Text:
        match None if self.desk.read_only else step:
            case RerunStep(gap=gap):
                return hint("a", Press.accept()) if gap.status is Status.EXPIRED else hint("r", Press.rerun())
            case ApprovalStep():
                return hint("a", Press.approve())
            case MapStep():
                return hint("m", Press.map())
            case PullStep():
                return hint("u", Press.pull())
            case FindingsStep() as findings:
                return self._remedy_for_findings(findings)
            case SetUpStep():
                return hint("⏎", Press.set_up())
        return hint("⏎", Press.open())

    def _remedy_for_findings(self, step: FindingsStep) -> Text:
        if self.can_be_delivered(step) and step.group.cause in _READY_TO_SEND:
            return hint("d", Press.deliver())
        if step.group.cause in SHAPES and step.group.findings > 1:
            return hint("i", Press.suggest())
        return hint("⏎", Press.open())

    def can_be_delivered(self, step: NextStep | None) -> bool:
        if not isinstance(step, FindingsStep):
            return False
        return step.group.kind is Kind.MISSING and bool(self.desk.deliveries_of(step.name))
