"""Alerts, and the schedules that breakers pause."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult

from qsync_tui.api.engine_calls import Acknowledge, Alert, Scheduled
from qsync_tui.api.kinds import Entry
from qsync_tui.api.ledger_calls import ListAlerts
from qsync_tui.api.screen_calls import InView, Slice
from qsync_tui.display.figures import when
from qsync_tui.display.pieces import BAD, GOOD, QUIET, WARN, line, plain, state
from qsync_tui.display.status_view import next_run
from qsync_tui.tui.actions import action
from qsync_tui.tui.bindings import key
from qsync_tui.tui.desk import Desk
from qsync_tui.tui.flows import pause_flow
from qsync_tui.tui.panels.panel import OTHER_LIST, Panel, Place, footnote, heading
from qsync_tui.tui.widgets.columns import Column
from qsync_tui.tui.widgets.long_table import LongTable
from qsync_tui.tui.widgets.readouts import Readout
from qsync_tui.tui.widgets.row_cursor import listed
from qsync_tui.tui.widgets.typesetting import rule
from qsync_tui.wording.sentences.general_sentences import General
from qsync_tui.wording.sentences.key_sentences import About, Does, Press
from qsync_tui.wording.sentences.report_sentences import Heading
from qsync_tui.wording.sentences.result_sentences import Standing
from qsync_tui.wording.sentences.screen_sentences import Col, Empty, Pane, Title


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


def _note(alert: Alert) -> Iterator[Text]:
    seen = Standing.acknowledged(alert.acknowledged_by) if alert.acknowledged_by else ""
    cleared = Pane.cleared_at(when(alert.cleared)) if alert.cleared else ""
    yield line(General.labelled(alert.subject, alert.message), (seen, QUIET), (cleared, QUIET))


def _next(schedule: _Schedule) -> object:
    return (schedule.entry.paused, WARN) if schedule.entry.paused else next_run(schedule.entry)


def _schedule_columns() -> list[Column[_Schedule]]:
    return [
        Column(Heading.name(), lambda it: it.entry.name, least=10),
        Column(Heading.kind(), lambda it: (it.kind, QUIET)),
        Column(Heading.last_run(), lambda it: state(it.entry.last_run) if it.entry.last_run else ("–", QUIET)),
        Column(Heading.next(), _next, least=11, fills=True),
    ]


class Alerts(Panel):
    TITLE = Title.alerts
    ABOUT = About.alerts
    BINDINGS = [
        key("a", "acknowledge", Press.acknowledge, Does.acknowledge),
        key("p", "pause", Press.pause, Does.pause),
        key("p", "resume", Press.resume),
        key("space", "mark", Press.mark, Does.mark_alerts),
        key("escape", "unmark", Press.back),
        OTHER_LIST,
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.alerts = LongTable(desk, _alert_columns, self._fetch, lambda alert: str(alert.id), empty=Empty.alerts)
        self.schedules = LongTable(desk, _schedule_columns, listed(self._schedules, _schedule_id), _schedule_id)
        self.table = self.alerts

    def compose(self) -> ComposeResult:
        yield Readout(lambda width: [rule((Title.alerts(), "bold"), Text(), width, focused=self.alerts.has_focus)])
        yield self.alerts
        yield footnote(self.alerts, _note)
        yield heading(Title.schedules, over=self.schedules)
        yield self.schedules.add_class("schedules")

    def open(self, place: Place) -> None:
        if place.row:
            self.table = self.alerts
            self.alerts.restart(place.row)

    async def _fetch(self, view: InView) -> Slice[Alert]:
        return await self.desk.call(ListAlerts(view))

    def _schedules(self) -> list[_Schedule]:
        overview = self.desk.overview
        schedules = [
            *(_Schedule(Entry.STRATEGY, each.status) for each in overview.strategies),
            *(_Schedule(Entry.RECONCILIATION, each.status) for each in overview.reconciliations),
            *(_Schedule(Entry.DELIVERY, each) for each in overview.deliveries),
        ]
        return sorted(schedules, key=lambda each: not each.entry.paused)

    def can_acknowledge(self) -> bool:
        return self.table is self.alerts and any(not alert.cleared for alert in self.alerts.chosen)

    @action(when=can_acknowledge, writes=True)
    async def action_acknowledge(self) -> None:
        await self.desk.call(Acknowledge([alert.id for alert in self.alerts.chosen]))
        self.action_unmark()
        await self.desk.update()

    @action(when=lambda self: self.table is self.alerts and self.alerts.selected, writes=True)
    def action_mark(self) -> None:
        self.alerts.mark()

    @action(when=lambda self: self.alerts.marked)
    def action_unmark(self) -> None:
        self.alerts.mark_all(False)

    @property
    def _schedule(self) -> _Schedule | None:
        return self.schedules.selected if self.table is self.schedules else None

    @action(when=lambda self: self._schedule and not pause_flow.is_stopped(self._schedule.entry), writes=True)
    async def action_pause(self) -> None:
        await pause_flow.toggle_pause(self.desk, self.schedules.row.entry)

    @action(when=lambda self: self._schedule and pause_flow.is_stopped(self._schedule.entry), writes=True)
    async def action_resume(self) -> None:
        await pause_flow.toggle_pause(self.desk, self.schedules.row.entry)
