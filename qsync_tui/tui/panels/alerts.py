"""Alerts, and the schedules that breakers pause."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding

from qsync_tui.display.parts import BAD, GOOD, QUIET, WARN, plain, state
from qsync_tui.display.status import next_run
from qsync_tui.text import words
from qsync_tui.tui import flows
from qsync_tui.tui.base import Panel, titled
from qsync_tui.tui.chrome import Note
from qsync_tui.tui.table import Column, Row, Table, listed

_SECTIONS = {"strategies": "strategy", "reconciliations": "reconciliation", "deliveries": "delivery"}


def _state(alert: Row) -> Text:
    if alert["cleared"]:
        return plain("✓ cleared", GOOD)
    return plain("≈ seen", QUIET) if alert["acknowledged_by"] else plain("! open", f"bold {BAD}")


class Alerts(Panel):
    TITLE = "Alerts"
    BINDINGS = [Binding("a", "acknowledge", "acknowledge"), Binding("p", "pause", "pause/resume")]

    def compose(self) -> ComposeResult:
        alerts = [
            Column("", 9, _state),
            Column("", 11, lambda row: (self.shell.time(row["opened"]), QUIET)),
            Column("", 14, lambda row: words(row["kind"])),
            Column("", 0, lambda row: f"{row['subject']}: {row['message']}"),
        ]
        self.alerts, self.note = (
            Table(alerts, self.source("alerts"), "✓ No alert has been raised.", markable=True),
            Note(),
        )
        schedules = [
            Column("NAME", 14, lambda row: row["name"]),
            Column("KIND", 14, lambda row: (row["kind"], QUIET)),
            Column("LAST RUN", 14, lambda row: state(row["last_run"]) if row["last_run"] else ("–", QUIET)),
            Column("NEXT", 0, lambda row: (f"paused: {row['paused']}", WARN) if row["paused"] else next_run(row)),
        ]
        self.schedules = Table(schedules, listed(self._schedules))
        yield from (titled(self.alerts, "Alerts"), self.note, titled(self.schedules, "Schedules"))

    def _schedules(self) -> list[Row]:
        return [
            entry | {"id": f"{kind} {entry['name']}", "kind": kind}
            for section, kind in _SECTIONS.items()
            for entry in self.shell.overview[section]
        ]

    def on_table_highlighted(self) -> None:
        if alert := self.alerts.selected:
            seen = f" Acknowledged by {alert['acknowledged_by']}." if alert["acknowledged_by"] else ""
            cleared = f" Cleared {self.shell.time(alert['cleared'])}." if alert["cleared"] else ""
            self.note.show(plain(f"{alert['subject']}: {alert['message']}") + plain(seen + cleared, QUIET))
        self.refresh_bindings()

    def applies(self, action: str) -> bool:
        if action == "acknowledge":
            return self.alerts.has_focus and any(not alert["cleared"] for alert in self.alerts.chosen)
        return self.schedules.has_focus

    def action_acknowledge(self) -> None:
        ids, self.alerts.marked = [alert["id"] for alert in self.alerts.chosen], {}
        self.shell.start(lambda shell: shell.link.call("acknowledge", ids=ids))

    def action_pause(self) -> None:
        if self.schedules.selected:
            self.shell.start(flows.toggle_pause, self.schedules.selected)
