"""The statement, carried items, the trail and approvals, for a terminal."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.engine_calls import Approval
from qsync_tui.api.kinds import Kind, Role
from qsync_tui.api.reconciliation_calls import Carried, SignOff, Summary
from qsync_tui.api.story_calls import TrailStep
from qsync_tui.basics.terminal_text import visible_key
from qsync_tui.display.figures import amount, when
from qsync_tui.display.layouts import StatementLine, last_day, signed_by, statement_half, statement_title
from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, WARN, line, more, number, table
from qsync_tui.wording.messages import word
from qsync_tui.wording.sentences.close_sentences import Approving, Close
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.result_sentences import Result


def statements(summary: Summary, most: int) -> Iterator[RenderableType]:
    """The target's half comes first, as the books do on paper. Each class lists `most` of its items."""
    for statement in summary.statement[:most]:
        halves = [statement_half(summary, statement, role, most) for role in reversed(Role)]
        rows: list[Sequence[object]] = [*map(_statement_row, halves[0]), [""] * 4, *map(_statement_row, halves[1])]
        yield ""
        yield line((Close.as_at(statement_title(statement), last_day(statement.as_at)), "bold"))
        yield table([Close.item(), Heading.day(), Close.age(), Heading.amount()], rows, right=(2, 3))
        if Decimal(statement.difference):
            yield line(("✗ ", BAD), Close.differ(amount(statement.difference)))
        else:
            yield line(("✓ ", GOOD), Close.agree())


def _statement_row(entry: StatementLine) -> list[object]:
    if not entry.is_item:
        style = "bold" if entry.is_total else ""
        return [(entry.what, style), "", "", (amount(entry.amount), style)]
    cells = [
        f"  {visible_key(str(entry.what))}",
        entry.day,
        "" if entry.age is None else f"{entry.age:,}",
        amount(entry.amount),
    ]
    return [(cell, QUIET) for cell in cells]


def brought_forward(carried: Sequence[Carried], most: int) -> Iterator[RenderableType]:
    if not carried:
        return
    rows = [
        [
            visible_key(each.key),
            each.kind,
            amount(each.amount),
            number(each.age),
            str(each.until) if each.accepted else (f"{each.until} {Close.overdue()}", BAD),
            (each.reason, QUIET),
        ]
        for each in carried[:most]
    ]
    headings = [Close.brought_forward(), Heading.kind(), Heading.amount(), Close.age(), Close.until(), Heading.reason()]
    yield ""
    yield table(headings, rows, right=(2, 3))
    yield from more(len(carried) - most, Result.more_in_export)


def signature(signed: SignOff) -> Text:
    return line(("! ", BAD) if signed.changed else ("✓ ", GOOD), signed_by(signed))


def trail(steps: Sequence[TrailStep]) -> Iterator[RenderableType]:
    """One step alone says no more than the story does."""
    if len(steps) > 1:
        yield ""
        yield table([Close.trail(), "", ""], map(_trail_row, steps))


def _trail_row(step: TrailStep) -> list[object]:
    marks = {Kind.MATCHED: ("✓", GOOD), Kind.PENDING: ("…", ACCENT)}
    mark, style = ("≈", QUIET) if step.accepted else marks.get(step.status, ("✗", BAD))
    status = " ".join(filter(None, [mark, str(word(step.status)), amount(step.amount)]))
    side = step.label or step.strategy
    partners = ", ".join(map(visible_key, step.partners))
    if step.rows > len(step.partners):
        partners += f", … ({step.rows:,})"
    return [
        step.reconciliation,
        (status, style),
        Close.to(side, partners) if step.rows else (Close.nowhere(side), WARN),
    ]


def approval_line(approval: Approval) -> Text:
    asked = Approving.asks(approval.actor, approval.what)
    return line((f"{approval.id} ", f"bold {WARN}"), (f"{when(approval.made_at)}  ", QUIET), asked)


def approval_details(approval: Approval) -> Iterator[Text]:
    yield approval_line(approval)
    yield from (line("  ", each) for each in approval.shown)
