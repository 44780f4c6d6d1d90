"""Alerts follow the conditions: each opens once, and clears once."""

from collections.abc import Sequence
from typing import Any

from qsync_tui.monitor.conditions import Condition
from qsync_tui.pull.context import Context
from qsync_tui.store.database import Cursor
from qsync_tui.store.runs import audit
from qsync_tui.text import visible, words


def open_alerts(context: Context) -> list[dict[str, Any]]:
    with context.database.read() as cursor:
        return cursor.rows("monitor/alerts", only_open=True)


def update_alerts(context: Context, alerts: list[dict[str, Any]], current: Sequence[Condition]) -> list[dict[str, Any]]:
    """Returns the open alerts. Their notices are queued in the same transaction, so none is lost."""
    if {_as_condition(alert) for alert in alerts} == set(current):
        return alerts
    now = context.clock.now()
    with context.database.write() as cursor:
        was_open = {(alert["kind"], alert["subject"]): alert for alert in cursor.rows("monitor/alerts", only_open=True)}
        for condition in {condition[:2]: condition for condition in current}.values():
            if alert := was_open.pop(condition[:2], None):
                cursor.update("alert_log", {"id": alert["id"]}, {"message": condition.message})
            else:
                cursor.insert("alert_log", {"id": cursor.next_id(), **condition._asdict(), "opened": now})
                _queue_notice(cursor, context, condition, "ALERT")
        for alert in was_open.values():
            cursor.update("alert_log", {"id": alert["id"]}, {"cleared": now})
            _queue_notice(cursor, context, _as_condition(alert), "Cleared")
        return cursor.rows("monitor/alerts", only_open=True)


def _as_condition(alert: dict[str, Any]) -> Condition:
    return Condition(alert["kind"], alert["subject"], alert["message"])


def _queue_notice(cursor: Cursor, context: Context, condition: Condition, state: str) -> None:
    if context.config.settings.alerts.notify:
        title = visible(f"qsync {state}: {words(condition.kind)}, {condition.subject}")
        notice = {"id": cursor.next_id(), "title": title, "body": visible(condition.message), "sent_to": []}
        cursor.insert("notices", notice)


def acknowledge(context: Context, ids: Sequence[int]) -> None:
    """Says that someone is on it. The alert stays open until its cause is gone."""
    with context.database.write() as cursor:
        for alert in cursor.rows("monitor/alerts", only_open=True):
            if alert["id"] in ids:
                cursor.update("alert_log", {"id": alert["id"]}, {"acknowledged_by": context.actor})
                audit(cursor, context.clock.now(), context.actor, "acknowledge", f"{alert['kind']} {alert['subject']}")
