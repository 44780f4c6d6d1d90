"""What each run staged, and what operators did."""

from collections.abc import Iterator
from operator import attrgetter

from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.api.kinds import Entry
from qsync_tui.api.ledger_calls import ListRuns, RunRow
from qsync_tui.api.screen_calls import InView, Slice
from qsync_tui.display.pieces import ACCENT, BAD, GOOD, QUIET, line, plain, state
from qsync_tui.grammars.times import show_duration
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.panels.panel import Panel, footnote, heading
from qsync_tui.tui.widgets.charts import sparkline
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.key_sentences import About, Does, Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.result_sentences import Result
from qsync_tui.wording.sentences.screen_sentences import Col, Empty, Pane, Say, Title


def _what(row: RunRow) -> Text:
    return line((row.trigger, QUIET), f" {row.name}") if row.kind else plain(row.action, ACCENT)


def _outcome(row: RunRow) -> Text:
    if row.kind is not Entry.STRATEGY or row.new is None:
        return plain(row.said, QUIET)
    counts = ((Say.new, row.new, GOOD), (Say.changed, row.changed, ACCENT), (Say.same, row.unchanged, QUIET))
    return Text("  ").join(plain(said(count), style) for said, count, style in counts if count)


def _facts(row: RunRow) -> Iterator[Text]:
    if row.kind and row.finished:
        counts = [(Result.windows, row.windows), (Say.requests, row.requests), (Say.errors, row.errors)]
        counts += [(Result.late, row.late), (Result.deleted, row.deleted)]
        facts = [show_duration(row.finished - row.started), *(said(count) for said, count in counts if count)]
        yield line((Pane.run(row.id), QUIET), joined(facts))
    if row.trend:
        last = row.trend[-1]
        trends = (
            (Pane.lag, [each.lag for each in row.trend], show_duration(last.lag), ACCENT),
            (Pane.latency, [each.latency for each in row.trend], show_duration(last.latency), ACCENT),
            (Pane.errors, [each.errors for each in row.trend], f"{last.errors:.0%}", BAD),
        )
        yield Text("   ").join(
            line((f"{name()} ", QUIET), sparkline(values, 12, style), f" {latest}")
            for name, values, latest, style in trends
        )
    yield plain(row.said)


class Runs(Panel):
    TITLE = Title.runs
    ABOUT = About.runs
    BINDINGS = [key("o", "by_people", Press.by_people, Does.by_people)]
    table: LongTable[RunRow]
    _by_people = False

    def compose(self) -> ComposeResult:
        self.table = LongTable(
            self.desk, self._columns, self._fetch, attrgetter("id"), empty=Empty.runs, follows_top=True
        )
        yield heading(lambda: Title.by_people() if self._by_people else Title.all_runs())
        yield self.table
        yield footnote(self.table, _facts, lines=4)

    async def _fetch(self, view: InView) -> Slice[RunRow]:
        return await self.desk.call(ListRuns(view, self._by_people))

    def _columns(self) -> list[Column[RunRow]]:
        return [
            Column(Col.started(), lambda it: (self.desk.time(it.started), QUIET)),
            Column(Heading.what(), _what, least=12),
            Column(Heading.who(), lambda it: (it.actor, QUIET), least=6),
            Column(Heading.result(), lambda it: state(it.status) if it.status else ""),
            Column("", _outcome, least=16, fills=True),
        ]

    @action()
    async def action_by_people(self) -> None:
        self._by_people = not self._by_people
        self.table.restart()
        await self.reload()
