"""Alerts follow the conditions: each opens once, and clears once."""

from collections.abc import Sequence
from datetime import tzinfo

from msgspec import Struct

from qsync_tui.api.engine_calls import Alert
from qsync_tui.api.kinds import Action, AlertKind
from qsync_tui.basics.terminal_text import visible
from qsync_tui.context import Context
from qsync_tui.grammars.times import local, moment
from qsync_tui.monitor.conditions import Condition
from qsync_tui.monitor.notices import Notice
from qsync_tui.store.cursor import Cursor
from qsync_tui.wording.messages import Message, Sentence, chosen_language, joined
from qsync_tui.wording.sentences.monitor_sentences import Notice as Say


class AlertLine(Struct):
    id: int
    kind: AlertKind
    subject: str
    said: Message
    opened: int
    cleared: int | None = None
    acknowledged_by: str | None = None

    @property
    def condition(self) -> Condition:
        return Condition(self.kind, self.subject, self.said)

    def described(self, zone: tzinfo) -> Alert:
        return Alert(
            self.id,
            self.kind,
            self.subject,
            self.said,
            local(self.opened, zone),
            moment(self.cleared, zone),
            self.acknowledged_by,
        )


def alerts_of(cursor: Cursor, *, only_open: bool = True) -> list[AlertLine]:
    return cursor.rows(AlertLine, "monitor.alerts", only_open=only_open)


def update_alerts(context: Context, alerts: list[AlertLine], current: Sequence[Condition]) -> list[AlertLine]:
    """Returns the open alerts. Their notices are queued in the same transaction, so none is lost."""
    conditions = {condition[:2]: condition for condition in current}
    if {alert.condition for alert in alerts} == set(conditions.values()):
        return alerts
    now = context.clock.now()
    with context.database.write() as cursor:
        was_open = {alert.condition[:2]: alert for alert in alerts_of(cursor)}
        for which, condition in conditions.items():
            if alert := was_open.pop(which, None):
                cursor.update("alert_log", {"id": alert.id}, said=condition.said)
            else:
                cursor.insert("alert_log", AlertLine(cursor.next_id(), *condition, now))
                _queue_notice(cursor, context, condition, Say.opened)
        for alert in was_open.values():
            cursor.update("alert_log", {"id": alert.id}, cleared=now)
            _queue_notice(cursor, context, alert.condition, Say.cleared)
        return alerts_of(cursor)


def _queue_notice(cursor: Cursor, context: Context, condition: Condition, title: Sentence) -> None:
    # An alert that a notifier is failing isn't sent as a notice, since it would be stuck in the same queue.
    if context.config.settings.alerts.notify and condition.kind is not AlertKind.NOTICE:
        language = chosen_language(context.config.settings.language)
        texts = (visible(each.text(language)) for each in (title(condition.kind, condition.subject), condition.said))
        cursor.insert("notices", Notice(cursor.next_id(), next(texts), next(texts), []))


def acknowledge(context: Context, ids: Sequence[int]) -> None:
    """Says that someone is on it. The alert stays open until its cause is gone."""
    with context.database.write() as cursor:
        for alert in (each for each in alerts_of(cursor) if each.id in ids):
            cursor.update("alert_log", {"id": alert.id}, acknowledged_by=context.actor)
            context.audit(cursor, Action.ACKNOWLEDGE, joined([alert.kind, alert.subject], " "))
