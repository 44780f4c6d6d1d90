"""One run's lines in the journal, filed under what its target is known by."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from uuid import uuid4

from qsync_tui.api.kinds import Event
from qsync_tui.connectors.http.session import Session
from qsync_tui.context import Context
from qsync_tui.deliver import journal
from qsync_tui.messages import Message
from qsync_tui.pull.state import digest
from qsync_tui.store.outbox import Last, Target


def session_of(context: Context, name: str) -> Session:
    delivery = context.config.delivery(name)
    requests = [delivery.request, *([delivery.batches.request] if delivery.batches else [])]
    return context.pool.session(
        context.config, delivery.connection, context.secrets, *requests, scheduled=context.scheduled
    )


def target_of(context: Context, name: str, session: Session) -> Target:
    config, delivery = context.config, context.config.delivery(name)
    target = config.reconciliation(delivery.reconciliation).target.strategy
    strategy, dialect = config.strategy(target), session.dialect
    account = [dialect.auth.get(setting) for setting in dialect.account]
    system = urlsplit(session.wire.url).netloc.lower() + (f" {digest(account)}" if account else "")
    listed = strategy.request.path.strip("/") if strategy.request else strategy.table
    return Target(target, [*config.settings.strategies], system, delivery.request.path.strip("/"), listed)


class Recorder:
    def __init__(self, context: Context, delivery: str, target: Target, run: int) -> None:
        self.target, self._context, self._delivery, self._run = target, context, delivery, run
        journal.sync(context)
        with context.database.read() as cursor:
            self._sequence = cursor.number("journal.last_sequence")

    def record(self, *events: Last) -> None:
        """Each as of now."""
        now, target, lines = self._context.clock.now(), self.target, []
        for each in events:
            self._sequence = max(self._sequence + 1, now * 1000)
            about = (
                self._delivery,
                target.target,
                target.system,
                target.write_path,
                target.list_path,
                each.key,
                each.row_id,
            )
            lines.append(
                journal.Line(
                    uuid4().hex,
                    self._sequence,
                    now,
                    self._run,
                    *about,
                    each.event,
                    each.step,
                    each.steps,
                    each.digest,
                    each.said,
                )
            )
        if lines:
            journal.append(journal.path_of(self._context), lines)

    def confirm(self, lasts: Iterable[Last], said: Message) -> None:
        self.record(
            *(
                Last(each.key, Event.CONFIRMED, each.steps - 1, each.steps, each.digest, 0, 0, said, each.row_id)
                for each in lasts
            )
        )
