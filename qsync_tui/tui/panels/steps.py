"""The overview's next steps: what each says, and the keys that take it."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar, assert_never

from rich.text import Text

from qsync_tui.api.kinds import Cause, Kind, Status
from qsync_tui.api.reconciling import Choice
from qsync_tui.api.screen import AlertStep, DoubtStep, FindingsStep, MapStep, NextStep, PullStep, RerunStep
from qsync_tui.display.parts import BAD, QUIET, STATES, WARN, amount, line, plain
from qsync_tui.display.sentences.findings import Doubts
from qsync_tui.display.sentences.screen import Ask, Does, Press, Say
from qsync_tui.text import visible_key
from qsync_tui.tui.columns import Column
from qsync_tui.tui.dialogs import Notice
from qsync_tui.tui.drawing import largest_first
from qsync_tui.tui.flows import accepting, delivering, mapping, noting, pulling
from qsync_tui.tui.flows.scopes import Scope
from qsync_tui.tui.keys import Flow, Key, hint
from qsync_tui.tui.layout import as_many_as_fit
from qsync_tui.tui.shell import Place, Shell, Tab

_Step = TypeVar("_Step", bound=NextStep)
_READY_TO_SEND = (Cause.UNKNOWN, Cause.WAS_UNMAPPED, Cause.DELIVERY_FAILED)


def columns(shell: Shell) -> list[Column[NextStep]]:
    def worth(step: NextStep) -> Text:
        return next((plain(amount(each.amount)) for each in largest_first(step.clears.money)), Text())

    def currencies(step: NextStep) -> Text:
        amounts = largest_first(step.clears.money)
        return line((amounts[0].currency, QUIET), (" …" if amounts[1:] else "", QUIET)) if amounts else Text()

    def remedy(step: NextStep) -> Text:
        key = next((each for each in _remedies(shell, step) if not shell.read_only), None)
        return key.hint if key else hint("⏎", Press.open)

    return [
        Column("", lambda step: partial(_said, shell, step), least=20, fills=True),
        Column("", lambda step: (f"{step.clears.findings:,}" if step.clears.findings else "", "bold"), right=True),
        Column("", worth, right=True, sparse=True),
        Column("", currencies, sparse=True),
        Column("", remedy),
    ]


def _said(shell: Shell, step: NextStep, width: int) -> Text:
    match step:
        case RerunStep(gap=gap):
            return line(STATES[gap.status], f" {gap.strategy} {shell.span(gap.start, gap.end)}  ", (gap.reason, QUIET))
        case MapStep(unmapped=entry):
            rows = "" if step.clears.findings else f"  {Say.rows(entry.rows)}"
            return line(("! ", WARN), Say.no_mapping(entry.field, visible_key(entry.value)), (rows, QUIET))
        case FindingsStep(name=name, group=group):
            said = line(("✗ ", BAD), f"{name} ", Say.kind_and_cause(group.kind, group.cause), "  ")
            shared = [
                plain(it.replace(" = ", "="), QUIET) for it in sorted(group.shared, key=lambda it: " = " not in it)
            ]
            return said + as_many_as_fit(
                shared, width - said.cell_len, more=""
            )  # a store's code that is cut names another
        case DoubtStep():
            return line(("? ", WARN), f"{step.name} ", step.said)
        case PullStep():
            return line(("░ ", QUIET), Doubts.never_pulled(step.strategy))
        case AlertStep(alert=alert):
            return line(("! ", BAD), f"{alert.subject} ", str(alert.message).split("\n")[0])
    assert_never(step)


def _group_filter(step: FindingsStep) -> str:
    return f"kind:{step.group.kind} cause:{step.group.cause}"


def _scopes(step: FindingsStep) -> list[Scope]:
    return [Scope(Ask.whole_group, Choice(_group_filter(step)))]


def _remedies(shell: Shell, step: NextStep) -> Iterator[Key]:
    """The one key that deals with it, where there is one."""
    if isinstance(step, RerunStep) and step.gap.status is Status.EXPIRED:
        yield Key("a", Press.accept, partial(_accept, shell, step), writes=True)
    elif isinstance(step, RerunStep):
        yield Key("r", Press.rerun, partial(pulling.rerun_gap, shell, step.gap), writes=True)
    elif isinstance(step, MapStep):
        yield Key("m", Press.map, partial(_map, shell, step), writes=True)
    elif isinstance(step, PullStep):
        yield Key("u", Press.pull, partial(pulling.pull, shell), writes=True)
    elif isinstance(step, FindingsStep) and _can_deliver(shell, step) and step.group.cause in _READY_TO_SEND:
        yield Key("d", Press.deliver, partial(delivering.deliver, shell, step.name, _scopes(step)), writes=True)


def _can_deliver(shell: Shell, step: FindingsStep) -> bool:
    return step.group.kind is Kind.MISSING and bool(shell.deliveries_of(step.name))


def _open(shell: Shell, step: NextStep) -> Flow:
    match step:
        case RerunStep(gap=gap):
            return shell.go_to(Place(Tab.WINDOWS, gap.strategy, row=f"{gap.start}-{gap.end}"))
        case MapStep(unmapped=entry):
            return shell.go_to(Place(Tab.UNMAPPED, row=f"{step.strategy} {entry.field} {entry.value}"))
        case FindingsStep():
            return shell.go_to(Place(Tab.RECONCILE, step.name, _group_filter(step)))
        case DoubtStep():
            return shell.ask(Notice(Ask.doubt_in(step.name), [plain(step.said)]))
        case PullStep():
            return shell.go_to(Place(Tab.WINDOWS, step.strategy))
        case AlertStep(alert=alert):
            return shell.go_to(Place(Tab.ALERTS, row=str(alert.id)))
    assert_never(step)


def _map(shell: Shell, step: MapStep) -> Flow:
    return mapping.map_value(shell, step.unmapped.table, step.unmapped.value)


def _accept(shell: Shell, step: NextStep | None) -> Flow | None:
    if isinstance(step, RerunStep):
        return accepting.accept_gaps(shell, step.gap.strategy, [(step.gap.start, step.gap.end)])
    if isinstance(step, DoubtStep):
        return accepting.accept_doubt(shell, step)
    return accepting.accept(shell, step.name, _scopes(step)) if isinstance(step, FindingsStep) else None


def keys(shell: Shell, selected: NextStep | None) -> Iterator[Key]:
    def nearest(kind: type[_Step]) -> _Step | None:
        """The selected step if it is of that kind, or else the most pressing one that is."""
        return next((each for each in (selected, *shell.overview.steps) if isinstance(each, kind)), None)

    gap, value, group = nearest(RerunStep), nearest(MapStep), selected if isinstance(selected, FindingsStep) else None
    can_accept = isinstance(selected, RerunStep | FindingsStep) or (
        isinstance(selected, DoubtStep) and bool(selected.code)
    )

    def deliver() -> Flow | None:
        return delivering.deliver(shell, group.name, _scopes(group)) if group else None

    def note() -> Flow | None:
        return noting.note(shell, group.name, _scopes(group)) if group else None

    yield Key("enter", Press.open, lambda: _open(shell, selected) if selected else None, Does.open_step, bool(selected))
    yield Key(
        "r", Press.rerun, lambda: pulling.rerun_gap(shell, gap.gap) if gap else None, Does.rerun_gap, bool(gap), True
    )
    yield Key("m", Press.map, lambda: _map(shell, value) if value else None, Does.map, bool(value), True)
    yield Key("d", Press.deliver, deliver, Does.deliver_group, bool(group and _can_deliver(shell, group)), True)
    yield Key("a", Press.accept, partial(_accept, shell, selected), Does.accept_step, can_accept, True)
    yield Key("n", Press.note, note, Does.note_group, bool(group), True)
