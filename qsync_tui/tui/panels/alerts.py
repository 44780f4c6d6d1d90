"""Alerts, and the schedules that breakers pause."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rich.text import Text

from qsync_tui.api.kinds import Entry
from qsync_tui.api.operating import Acknowledge, Alert, Scheduled
from qsync_tui.api.screen import ListAlerts
from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, line, plain, state, when
from qsync_tui.display.sentences.general import General
from qsync_tui.display.sentences.reports import Heading
from qsync_tui.display.sentences.results import Standing
from qsync_tui.display.sentences.screen import About, Col, Does, Empty, Pane, Press, Title
from qsync_tui.display.status import next_run
from qsync_tui.tui.columns import Column
from qsync_tui.tui.flows import scheduling
from qsync_tui.tui.keys import Flow, Key
from qsync_tui.tui.layout import rule
from qsync_tui.tui.panels.base import Panel, footnote
from qsync_tui.tui.shell import Place, Shell
from qsync_tui.tui.table import Table, listed

_NOTE_LINES = 4


class _Schedule(NamedTuple):
    kind: Entry
    entry: Scheduled


def _schedule_id(schedule: _Schedule) -> str:
    return f"{schedule.kind} {schedule.entry.name}"


def _state(alert: Alert) -> Text:
    if alert.cleared:
        return plain(f"✓ {Col.cleared()}", GOOD)
    return plain(f"≈ {Col.seen()}", QUIET) if alert.acknowledged_by else plain(f"! {Col.raised()}", f"bold {BAD}")


def _alert_columns() -> list[Column[Alert]]:
    return [
        Column("", _state),
        Column("", lambda it: (when(it.opened), QUIET)),
        Column("", lambda it: it.kind),
        Column("", lambda it: General.labelled(it.subject, it.message), least=10, fills=True),
    ]


def _schedule_columns() -> list[Column[_Schedule]]:
    return [
        Column(Heading.name(), lambda it: it.entry.name, least=10),
        Column(Heading.kind(), lambda it: (it.kind, QUIET)),
        Column(Heading.last_run(), lambda it: state(it.entry.last_run) if it.entry.last_run else ("–", QUIET)),
        Column(
            Heading.next(),
            lambda it: (it.entry.paused, WARN) if it.entry.paused else next_run(it.entry),
            least=11,
            fills=True,
        ),
    ]


class Alerts(Panel):
    TITLE, ABOUT = Title.alerts, About.alerts

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.alerts = Table(_alert_columns, lambda view: shell.call(ListAlerts(view)), lambda alert: str(alert.id))
        self.schedules = Table(_schedule_columns, listed(self._schedules, _schedule_id), _schedule_id)

    @property
    def tables(self) -> Sequence[Table[Any]]:
        return self.alerts, self.schedules

    def open(self, place: Place) -> None:
        if place.row:
            self._focus = 0
            self.alerts.restart(place.row)

    def _schedules(self) -> list[_Schedule]:
        overview = self.shell.overview
        schedules = [
            *(_Schedule(Entry.STRATEGY, each.status) for each in overview.strategies),
            *(_Schedule(Entry.RECONCILIATION, each.status) for each in overview.reconciliations),
            *(_Schedule(Entry.DELIVERY, each) for each in overview.deliveries),
        ]
        return sorted(schedules, key=lambda each: not each.entry.paused)

    def draw(self, width: int, height: int) -> list[Text]:
        lower, on_alerts = min(self.schedules.total + 2, (height - _NOTE_LINES) // 2), self.focused is self.alerts
        lines = [rule(line((Title.alerts(), "bold")), Text(), width, focused=on_alerts)]
        lines += self.alerts.draw(
            width, height - lower - _NOTE_LINES - 1, (0, 1), focused=on_alerts, empty=Empty.alerts()
        )
        lines += footnote(list(self._note()), width, _NOTE_LINES, self.alerts.place)
        rows = self.schedules.draw(width, lower - 1, (0, len(lines) + 1), focused=not on_alerts)
        return [
            *lines,
            rule(line((Title.schedules(), "bold")), self.schedules.place, width, focused=not on_alerts),
            *rows,
        ]

    def _note(self) -> Iterator[Text]:
        if alert := self.alerts.selected:
            seen = Standing.acknowledged(alert.acknowledged_by) if alert.acknowledged_by else ""
            cleared = Pane.cleared_at(when(alert.cleared)) if alert.cleared else ""
            yield line(General.labelled(alert.subject, alert.message), (seen, QUIET), (cleared, QUIET))

    async def _acknowledge(self) -> None:
        await self.shell.call(Acknowledge([alert.id for alert in self.alerts.chosen]))
        self.alerts.unmark()
        await self.shell.update()

    def _toggle(self) -> Flow | None:
        return scheduling.toggle_pause(self.shell, self.schedules.selected.entry) if self.schedules.selected else None

    def keys(self) -> Iterator[Key]:
        on_alerts, schedule = self.focused is self.alerts, self.schedules.selected
        any_open = on_alerts and any(not alert.cleared for alert in self.alerts.chosen)
        label = Press.resume if schedule and scheduling.is_stopped(schedule.entry) else Press.pause
        yield Key("a", Press.acknowledge, self._acknowledge, Does.acknowledge, any_open, writes=True)
        yield Key("p", label, self._toggle, Does.pause, not on_alerts and bool(schedule), writes=True)
        yield Key(" ", Press.mark, self.alerts.mark, Does.mark_alerts, on_alerts and bool(self.alerts.selected), True)
        yield from [Key("escape", Press.back, self.alerts.unmark)] if self.alerts.marked else []
        yield from super().keys()
