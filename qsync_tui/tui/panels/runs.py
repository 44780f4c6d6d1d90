"""What each run staged, and what operators did."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text

from qsync_tui.api.kinds import Entry
from qsync_tui.api.screen import ListRuns, RunRow
from qsync_tui.display.parts import ACCENT, BAD, GOOD, QUIET, line, plain, state
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.results import Result
from qsync_tui.display.sentences.screen import About, Col, Does, Empty, Pane, Press, Say, Title
from qsync_tui.messages import joined
from qsync_tui.times import show_duration
from qsync_tui.tui.columns import Column
from qsync_tui.tui.drawing import sparkline
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.layout import rule
from qsync_tui.tui.panels.base import Panel, footnote
from qsync_tui.tui.shell import Shell
from qsync_tui.tui.table import Table

_NOTE_LINES = 5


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
    TITLE, ABOUT = Title.runs, About.runs

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._by_people = False
        self.table = Table(
            self._columns,
            lambda view: shell.call(ListRuns(view, self._by_people)),
            lambda row: row.id,
            follows_top=True,
        )

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return [self.table]

    def _columns(self) -> list[Column[RunRow]]:
        return [
            Column(Col.started(), lambda it: (self.shell.time(it.started), QUIET)),
            Column(
                Heading.what(),
                lambda it: line((it.trigger, QUIET), f" {it.name}") if it.kind else (it.action, ACCENT),
                least=12,
            ),
            Column(Heading.who(), lambda it: (it.actor, QUIET), least=6),
            Column(Heading.result(), lambda it: state(it.status) if it.status else ""),
            Column("", _outcome, least=16, fills=True),
        ]

    def draw(self, width: int, height: int) -> list[Text]:
        title = Title.by_people() if self._by_people else Title.all_runs()
        rows, row = self.table.draw(width, height - 1 - _NOTE_LINES, (0, 1), empty=Empty.runs()), self.table.selected
        note = footnote(list(_facts(row)) if row else [], width, _NOTE_LINES, self.table.place)
        return [rule(line((title, "bold")), Text(), width), *rows, *note]

    def _toggle(self) -> Flow:
        self._by_people = not self._by_people
        self.table.restart()
        return self.reload()

    def keys(self) -> Iterator[Key]:
        yield Key("o", Press.all_runs if self._by_people else Press.by_people, self._toggle, Does.by_people)
        yield from super().keys()
