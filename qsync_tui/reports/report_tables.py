"""The tables that the workbook and the page share, in the reader's language."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from decimal import Decimal, localcontext
from itertools import zip_longest

import polars as pl

from qsync_tui.api.kinds import Advice, Cause, Kind, Role
from qsync_tui.api.pull_calls import Pulled
from qsync_tui.api.reconciliation_calls import Bridge, Money, Statement, Summary
from qsync_tui.display.advice import next_step
from qsync_tui.display.figures import money
from qsync_tui.display.layouts import (
    StatementLine,
    bridge_steps,
    bridge_title,
    bridges_by_field,
    side_name,
    signed_by,
    statement_half,
    statement_title,
    who_decided,
)
from qsync_tui.reconcile.bridge import EXACT
from qsync_tui.reconcile.finding_list import details, local_time
from qsync_tui.reconcile.numbers import as_money
from qsync_tui.reconcile.verdict import added_up
from qsync_tui.wording.messages import Language, Message, Sentence, verbatim, word
from qsync_tui.wording.sentences.close_sentences import Close
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.report_sentences import Heading as H
from qsync_tui.wording.sentences.report_sentences import Paper

_MOST_ITEMS = 500  # of a class
Cell = str | int | Decimal | Message | datetime | None


@dataclass(frozen=True)
class Table:
    title: Message
    headings: Sequence[Message | str]
    rows: list[Sequence[Cell]]
    totals: Sequence[int] = ()  # which of the rows are


@dataclass(frozen=True)
class Report:
    summary: Summary
    items: pl.DataFrame  # the findings that were chosen; in a workbook or a page, the bridge's other lines too
    zone: tzinfo
    language: Language
    chosen_by: str = ""
    fields: Sequence[str] = ()  # of the rows, to list beside each finding
    pulls: Sequence[Pulled] = ()

    def text(self, cell: Cell) -> str:
        if isinstance(cell, datetime):
            return f"{cell:%Y-%m-%d %H:%M:%S}"
        if isinstance(cell, Message):
            return cell.text(self.language)
        return "" if cell is None else str(cell)

    def _words(self, column: pl.Expr, *kinds: type[Kind | Cause | Advice | Role]) -> pl.Expr:
        """In English they stay as JSON has them, which scripts read."""
        return (
            column
            if self.language == "en"
            else column.replace({each.value: word(each).text(self.language) for kind in kinds for each in kind})
        )

    def _time(self, instant: pl.Expr) -> pl.Expr:
        return local_time(instant, self.zone).dt.to_string("%Y-%m-%d %H:%M:%S")

    def _headed(
        self, rows: pl.LazyFrame, columns: dict[Sentence, pl.Expr | str], more: Iterable[tuple[str, pl.Expr]]
    ) -> pl.LazyFrame:
        """`more` are under the user's own names, which may repeat."""
        named = {heading().text(self.language).lower(): column for heading, column in columns.items()}
        for place, (name, column) in enumerate(more, 1):
            named[f"{name} {place}" if name in named else name] = column
        return rows.select(**named)

    def kinds(self) -> list[Kind]:
        present = set(self.items["kind"].unique())
        return [kind for kind in Kind if kind.value in present]

    def findings(self) -> pl.LazyFrame:
        accepted = {each.id: Paper.by(each.actor, each.reason).text(self.language) for each in self.summary.acceptances}
        return self._headed(
            self.items.lazy(),
            {
                H.kind: self._words(pl.col("kind"), Kind),
                H.key: "key",
                H.cause: self._words(pl.col("cause"), Cause),
                H.detail: details(self.items, self.language),
                H.time: self._time(pl.col("time")),
                H.accepted: pl.col("acceptance").replace_strict(accepted, default=None, return_dtype=pl.String),
                H.amount: as_money(pl.col("amount")),
                H.currency: "currency",
                H.owner: "owner",
                H.note: "note",
            },
            ((name, pl.col(f"field:{name}")) for name in self.fields),
        )

    def keep_or_void(self) -> pl.LazyFrame:
        part = pl.col("members").struct.field
        copies = (
            self.items.lazy()
            .filter(pl.col("acceptance").is_null(), kind=Kind.DUPLICATE.value)
            .select("key", "side", "members")
        )
        copies = copies.explode("members").filter(part("action").is_not_null(), part("side") == pl.col("side"))
        columns: dict[Sentence, pl.Expr | str] = {
            H.key: "key",
            H.action: self._words(part("action"), Advice),
            H.side: self._words(part("side"), Role),
            H.id: part("id"),
        }
        columns |= {H.written_as: part("key"), H.time: self._time(part("time"))}
        values = (
            (name, part("values").list.get(index, null_on_oob=True))
            for index, (name, _) in enumerate(self.summary.compared)
        )
        return self._headed(copies, columns, values)


def when_and_by_whom(report: Report) -> Iterator[tuple[Message, Cell]]:
    summary = report.summary
    if summary.end:
        yield H.period(), Paper.period(report.text(summary.start) or Paper.beginning(), report.text(summary.end))
    made = f"{report.text(summary.as_of)} ({report.zone})"
    yield H.as_of(), f"{made}, {summary.by}" if summary.by else made


def particulars(report: Report) -> Iterator[tuple[Message, Cell]]:
    summary = report.summary
    yield from when_and_by_whom(report)
    yield from _what_was_compared(summary)
    counts = (summary.matched, summary.open, summary.accepted, summary.pending, summary.out_of_scope)
    yield H.result(), Paper.counts(*counts)
    if summary.since:
        yield H.changes(), Paper.changes(report.text(summary.since), summary.new, summary.cleared)
    if report.chosen_by:
        yield H.listed(), report.chosen_by
    if summary.brought_forward:
        worth = added_up(Money(each.currency, each.amount) for each in summary.brought_forward if each.amount)
        yield Close.brought_forward(), f"{len(summary.brought_forward):,} ({money(worth)})"
    yield from ((H.in_doubt(), doubt) for doubt in summary.doubts)
    yield from ((H.note(), note) for note in summary.notes)


def _what_was_compared(summary: Summary) -> Iterator[tuple[Message, Cell]]:
    for heading, side in ((H.source, summary.source), (H.target, summary.target)):
        yield verbatim(side.label or heading()), Paper.side(side.name, side.key or "–", side.rows)
    if fields := [ours if ours == theirs else f"{ours} → {theirs}" for ours, theirs in summary.compared]:
        yield H.compared(), ", ".join(fields)


def bridge(summary: Summary, entry: Bridge) -> Table:
    rows: list[Sequence[Cell]] = [(step.what, step.rows, step.amount) for step in bridge_steps(summary, entry)]
    title = bridge_title(entry)
    return Table(title, (title, H.rows(), H.amount()), rows, (0, len(rows) - 1))


def statement(summary: Summary, entry: Statement) -> Table:
    """The books on the left and the bank on the right, as is usual, with each class level with its like."""
    halves = [_sections(statement_half(summary, entry, role, _MOST_ITEMS)) for role in reversed(Role)]
    rows: list[Sequence[Cell]] = []
    totals = []
    for left, right in zip(*halves, strict=True):
        totals.append(len(rows))
        rows += ([*_cells(ours), *_cells(theirs)] for ours, theirs in zip_longest(left, right))
    return Table(statement_title(entry), [Close.item(), H.day(), Close.age(), H.amount()] * 2, rows, totals)


def _sections(lines: list[StatementLine]) -> list[list[StatementLine]]:
    """Each balance, and each class with its items."""
    sections: list[list[StatementLine]] = []
    for line in lines:
        if not line.is_item:
            sections.append([])
        sections[-1].append(line)
    return sections


def _cells(line: StatementLine | None) -> list[Cell]:
    return [line.what, line.day, line.age, Decimal(line.amount)] if line else [None] * 4


def under_statement(entry: Statement) -> Message:
    return Close.differ(f"{Decimal(entry.difference):,f}") if Decimal(entry.difference) else Close.agree()


def brought_forward(summary: Summary) -> Table:
    rows: list[Sequence[Cell]] = []
    for each in summary.brought_forward:
        amount = Decimal(each.amount) if each.amount else None
        status = Close.carried() if each.accepted else Close.overdue()
        rows.append(
            [
                word(each.kind),
                each.key,
                each.time,
                amount,
                each.currency,
                each.age,
                str(each.until),
                status,
                each.reason,
            ]
        )
    headings = (H.kind, H.key, H.time, H.amount, H.currency, Close.age, Close.until, H.status, H.reason)
    return Table(Close.brought_forward(), [each() for each in headings], rows)


def cover(reports: Sequence[Report]) -> Table:
    """A line for each reconciliation and currency. The totals leave out the rows that are out of scope."""
    rows: list[Sequence[Cell]] = []
    for summary in (each.summary for each in reports):
        carried = len(summary.brought_forward)
        counts: list[Cell] = [summary.name, word(summary.verdict), summary.matched, summary.accepted, carried]
        if not summary.in_scope:
            rows.append([*counts, None, None, None])
        for totals in summary.in_scope:
            rows.append([*counts, totals.currency, Decimal(totals.source), Decimal(totals.target)])
            counts = [None for _ in counts]  # they stand beside the first currency only
    headings = (H.reconciliation, H.verdict, H.matched, H.accepted, Close.brought_forward, H.currency)
    return Table(Close.cover(), [each() for each in (*headings, Close.source_in_scope, Close.target_in_scope)], rows)


def under_cover(reports: Sequence[Report]) -> Iterator[tuple[Message, Cell]]:
    signed = [(each.summary.name, each.summary.sign_off) for each in reports if each.summary.sign_off]
    yield from ((Paper.signed_off(), signed_by(first)) for _, first in signed[:1])
    yield from ((verbatim(name), General.labelled(Paper.digest(), each.digest)) for name, each in signed)


def totals_by(summary: Summary) -> Iterator[Table]:
    for field, bridges in bridges_by_field(summary).items():
        present = {line.kind for each in bridges for line in each.lines}
        kinds = [kind for kind in Kind if kind in present]
        figures = [Paper.source_total(), *map(word, kinds), Paper.unexplained(), Paper.target_total()]
        rows = [_across(each, kinds) for each in bridges]
        yield Table(Paper.by_field(field), [field, H.currency(), *figures], rows)


def _across(entry: Bridge, kinds: Sequence[Kind]) -> Sequence[Cell]:
    """A bridge on one row, with a column for each of `kinds`."""
    lines = {line.kind: Decimal(line.amount).copy_negate() for line in entry.lines if Decimal(line.amount)}
    figures = [Decimal(entry.source), *map(lines.get, kinds), Decimal(entry.unexplained), Decimal(entry.target)]
    return [entry.value, entry.currency, *figures]


def days(summary: Summary) -> Table:
    rows: list[Sequence[Cell]] = []
    totals: defaultdict[str | None, list[Decimal | int]] = defaultdict(lambda: [0] * 5)
    width = 5 if summary.bridge else 2
    with localcontext(EXACT):
        for day in summary.days:
            figures = [
                day.source_rows,
                day.target_rows,
                *(Decimal(each or 0) for each in (day.source_amount, day.target_amount, day.difference)),
            ]
            totals[day.currency] = [total + figure for total, figure in zip(totals[day.currency], figures, strict=True)]  # type: ignore[operator]
            rows.append([day.day or Paper.no_time(), day.currency, *figures[:width]])  # type: ignore[list-item]
    rows += ([Paper.total(), currency, *figures[:width]] for currency, figures in totals.items())
    headings = [
        H.day(),
        H.currency(),
        H.source_rows(),
        H.target_rows(),
        H.source_amount(),
        H.target_amount(),
        H.difference(),
    ]
    return Table(Paper.by_day(), headings[: 2 + width], rows, range(len(rows) - len(totals), len(rows)))


def causes(summary: Summary) -> Table:
    rows: list[Sequence[Cell]] = []
    for group in summary.groups:
        first, *others = group.money or [Money(None, "")]
        advice = (
            group.findings,
            group.accepted,
            Decimal(first.amount) if first.amount else None,
            first.currency,
            "; ".join(group.shared),
        )
        rows.append([word(group.kind), word(group.cause), *advice, next_step(group.kind, group.cause)])
        rows += (
            [word(group.kind), word(group.cause), None, None, Decimal(each.amount), each.currency, None, None]
            for each in others
        )
    headings = (H.kind, H.cause, H.findings, H.accepted, H.open_amount, H.currency, H.shared, H.next_step)
    return Table(Paper.by_cause(), [each() for each in headings], rows)


def coverage(summary: Summary) -> Table:
    rows: list[Sequence[Cell]] = [
        [
            side_name(summary, role),
            side.name,
            each.start if each.start.timestamp() > 0 else Paper.beginning(),
            each.end,
            word(each.status),
            each.reason,
        ]
        for role, side in zip(Role, (summary.source, summary.target), strict=True)
        for each in side.coverage
    ]
    return Table(Paper.coverage(), [each() for each in (H.side, H.strategy, H.start, H.end, H.status, H.reason)], rows)


def acceptances(summary: Summary) -> Table:
    rows: list[Sequence[Cell]] = [
        [each.made_at, who_decided(each.actor, each.approved_by), each.name, each.what, each.reason]
        for each in summary.acceptances
    ]
    return Table(H.accepted(), [each() for each in (H.time, H.who, H.name, H.what, H.reason)], rows)


def signature(report: Report) -> Iterator[tuple[Message, Cell]]:
    for signed in report.summary.signatures:
        yield Paper.signed_off(), signed_by(signed)
        yield Paper.digest(), signed.digest
