"""What a pull, a reconciliation or a delivery did."""

from collections.abc import Iterator
from decimal import Decimal

from rich.console import RenderableType
from rich.text import Text

from qsync_tui.api.close_calls import Signing
from qsync_tui.api.delivery_calls import Delivered
from qsync_tui.api.kinds import Event, Kind, Role, RunStatus, WindowKind
from qsync_tui.api.pull_calls import Plans, Pulls
from qsync_tui.api.reconciliation_calls import Bridge, Finding, Report, Summary
from qsync_tui.api.setup_calls import SHAPES
from qsync_tui.basics.terminal_text import first_few, visible_key
from qsync_tui.display.close_view import brought_forward, signature, statements
from qsync_tui.display.figures import amount, between, money, when
from qsync_tui.display.layouts import bridge_steps, bridge_title, bridges_by_field, keys_or_names, side_name
from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, WARN, line, more, number, state, table
from qsync_tui.wording.messages import Message, joined, word
from qsync_tui.wording.sentences.report_sentences import Heading as H
from qsync_tui.wording.sentences.report_sentences import Paper
from qsync_tui.wording.sentences.result_sentences import Result
from qsync_tui.wording.sentences.suggestion_sentences import Offer
from qsync_tui.wording.sentences.vocabulary import Word

_MOST_LINES = 20


def pull_result(result: Pulls) -> Iterator[Text]:
    for pulled in result.strategies:
        rare = [said(count) for said, count in ((Result.deleted, pulled.deleted), (Result.late, pulled.late)) if count]
        counts = joined([Result.pulled(pulled.windows, pulled.new, pulled.changed, pulled.unchanged), *rare])
        yield line(state(pulled.status), "  ", (pulled.name, "bold"), ": ", counts)
        for gap in pulled.gaps[:_MOST_LINES]:
            yield line("  ", state(gap.status), f"  {between(gap.start, gap.end)}: {gap.reason}")
        yield from more(len(pulled.gaps) - _MOST_LINES, Result.more_in_status)
        yield from (line((f"  {note}", QUIET)) for note in pulled.notes)
    yield from (line((note, WARN)) for note in result.notes)
    for effect in result.effects:
        yield line(
            (effect.name, "bold"),
            " ",
            (Result.effect(effect.cleared, effect.new, effect.remain), GOOD if effect.cleared else ""),
        )


def side_counts(summary: Summary) -> Text:
    counts = [
        (side_name(summary, Role.SOURCE), summary.source.rows),
        (side_name(summary, Role.TARGET), summary.target.rows),
        (Word.matched(), summary.matched),
        (Word.pending(), summary.pending),
    ]
    counts += [
        each
        for each in (
            (Word.by_rule(), summary.matched_by_rule),
            (Word.out_of_scope(), summary.out_of_scope),
            (Word.accepted(), summary.accepted),
        )
        if each[1]
    ]
    return Text("   ").join(line((f"{name} ", QUIET), (f"{count:,}", "bold")) for name, count in counts)


def check_heading(summary: Summary) -> Iterator[Text]:
    keys = "  " + " → ".join(keys_or_names(summary))
    span = f"  {between(summary.start, summary.end)}" if summary.end else ""
    yield line(state(summary.verdict, loud=True), "  ", (summary.name, "bold"), keys, (span, QUIET))
    yield side_counts(summary)
    if summary.since:
        yield line((Paper.changes(when(summary.since), summary.new, summary.cleared), QUIET))
    yield from (line(("? ", WARN), doubt) for doubt in summary.doubts)
    yield from (line((note, QUIET)) for note in summary.notes)


def bridge_table(summary: Summary, bridge: Bridge) -> RenderableType:
    rows: list[list[object]] = []
    for step in bridge_steps(summary, bridge):
        if step.is_total:
            rows.append([(step.what, "bold"), "", (f"{step.amount:,f}", "bold")])
        elif step.kind:
            rows.append([line("  ", step.what), number(step.rows), signed(step.amount)])
        elif step.amount:
            rows.append([line("  ", (step.what, BAD)), "", (signed(step.amount), BAD)])
    return table([bridge_title(bridge), H.rows(), H.amount()], rows, right=(1, 2))


def signed(change: Decimal) -> str:
    return f"{change:+,f}" if change else f"{change:,f}"


def moved_by(difference: str) -> str:
    return f"{Decimal(difference).copy_negate():+,f}" if Decimal(difference) else amount(difference)


def _totals_by(summary: Summary) -> Iterator[RenderableType]:
    """Only the values whose totals differ."""
    for field, bridges in bridges_by_field(summary).items():
        moved = [each for each in bridges if any(Decimal(step.amount) for step in each.lines)]
        if moved:
            yield ""
            headings: list[Message | str] = [field, "", H.source(), H.target(), H.difference()]
            yield table(headings, map(_total_row, moved[:_MOST_LINES]), right=(2, 3))
            yield from more(len(moved) - _MOST_LINES, Result.more_in_export)


def _total_row(bridge: Bridge) -> list[object]:
    steps = ", ".join(f"{word(it.kind)} {moved_by(it.amount)}" for it in bridge.lines if Decimal(it.amount))
    return [visible_key(bridge.value), bridge.currency, amount(bridge.source), amount(bridge.target), steps]


def in_other_shapes(summary: Summary) -> int:
    """How many open findings `qsync suggest` may have a setting for."""
    return sum(group.findings - group.accepted for group in summary.groups if group.cause in SHAPES)


def check_result(report: Report, *, is_diff: bool = False) -> Iterator[RenderableType]:
    summary = report.summary
    yield from pull_result(Pulls(report.pulls))
    yield from check_heading(summary)
    for bridge in summary.bridge[:_MOST_LINES]:
        yield ""
        yield bridge_table(summary, bridge)
    yield from more(len(summary.bridge) - _MOST_LINES, Result.more_in_export)
    yield from _totals_by(summary)
    yield from statements(summary, _MOST_LINES)
    yield from brought_forward(summary.brought_forward, _MOST_LINES)
    if summary.groups:
        yield ""
        yield from _groups(summary, is_diff=is_diff)
    if report.findings:
        yield ""
        headings: list[Message | str] = [H.kind(), H.key(), H.amount() if summary.bridge else "", H.cause(), H.detail()]
        yield table(headings, map(_finding_row, report.findings), right=(2,))
        yield from more(report.total - len(report.findings), Result.more_in_export)
    if summary.signatures:
        yield ""
        yield from map(signature, summary.signatures)
    if summary.sign_off:
        yield line((Result.digest(summary.sign_off.digest), QUIET))


def _groups(summary: Summary, *, is_diff: bool) -> Iterator[RenderableType]:
    rows = []
    for group in summary.groups:
        accepted = number(group.accepted) if summary.accepted else ""
        shared = "; ".join(group.shared)
        rows.append([group.kind, group.cause, number(group.findings), accepted, money(group.money), shared])
    over_accepted = H.accepted() if summary.accepted else ""
    over_money = H.open_amount() if summary.bridge else ""
    over_shared = H.shared() if any(group.shared for group in summary.groups) else ""
    yield table([H.kind(), H.cause(), H.findings(), over_accepted, over_money, over_shared], rows, right=(2, 3, 4))
    if _shares_no_key(summary):
        yield line(("→ ", ACCENT), Offer.no_key_in_diff() if is_diff else Offer.no_key_shared(summary.name))
    elif (count := in_other_shapes(summary)) > 1:
        said = Offer.of_shapes_in_diff(count) if is_diff else Offer.of_shapes(count, summary.name)
        yield line(("→ ", ACCENT), said)


def _shares_no_key(summary: Summary) -> bool:
    kinds = {group.kind for group in summary.groups}
    return not summary.matched and kinds == {Kind.MISSING, Kind.EXTRA} and not summary.inferred


def _finding_row(finding: Finding) -> list[object]:
    detail = line(f"({Word.accepted()}) " if finding.accepted else "", finding.detail)
    if note := " ".join(filter(None, [finding.owner and f"@{finding.owner}", finding.note])):
        detail = line(detail, "  ", (note, ACCENT))
    return [finding.kind, visible_key(finding.key), amount(finding.amount), finding.cause, detail]


def signing_result(signing: Signing) -> Iterator[RenderableType]:
    for place, report in enumerate(signing.reports):
        if place:
            yield ""
        yield from check_result(report)


def delivery_result(result: Delivered, most: int | None = None) -> Iterator[Text]:
    target = f"{result.target} ({result.url})"
    worth = f" ({money(result.money)})" if result.money else ""
    if result.preview:
        yield line((Result.would_send(len(result.planned), worth, target), "bold"))
    else:
        yield line(
            state(result.status), "  ", (result.name, "bold"), ": ", Result.sent(len(result.sent), worth, target)
        )
    yield from _unsent(result)
    if result.left:
        yield line((Result.left(result.left), WARN))
    for planned in result.planned[:most]:
        yield line((visible_key(planned.key), "bold"))
        yield from (line(f"  {request}") for request in planned.requests)
    yield from more(len(result.planned[most:]) if most else 0, Result.more_in_preview)
    yield from (line((note, QUIET)) for note in result.notes)
    if result.plan:
        yield line(Result.plan(result.plan))


def _unsent(result: Delivered) -> Iterator[Text]:
    """A line for each outcome and reason, with the first of its keys."""
    outcomes: dict[tuple[Event | RunStatus | Message, Message, str], list[str]] = {}
    for failed in result.failed:
        outcomes.setdefault((failed.outcome, failed.reason, BAD), []).append(failed.key)
    for label, rows, style in ((RunStatus.HELD, result.held, WARN), (Result.waiting(), result.waiting, QUIET)):
        for row in rows:
            outcomes.setdefault((label, row.reason, style), []).append(row.key)
    for (outcome, reason, style), keys in list(outcomes.items())[: 2 * _MOST_LINES]:
        shown = first_few([visible_key(key) for key in keys[:4]], 3)
        yield line((f"{len(keys):,} ", style), (outcome, style), f": {reason} ", (f"({shown})", QUIET))
    yield from more(len(outcomes) - 2 * _MOST_LINES, Result.more_in_json)


def plan_result(planned: Plans, most: int | None = None) -> Iterator[Text]:
    for each in planned.strategies:
        yield line((each.name, "bold"), ": ", Result.windows(len(each.windows)))
        for window in each.windows[:most]:
            yield line(f"  {window.label}  ", ("" if window.kind is WindowKind.TIMED else window.kind, QUIET))
        if most and each.windows[most:]:
            yield line(("  ", QUIET), (Result.last_window(len(each.windows) - most, each.windows[-1].label), QUIET))
