"""One run's lines in the journal, filed under what its target is known by."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from uuid import uuid4

from msgspec.structs import replace

from qsync_tui.api.kinds import Event
from qsync_tui.basics.digests import digest
from qsync_tui.connectors.http.session import Session
from qsync_tui.context import Context
from qsync_tui.journal import copy, file
from qsync_tui.journal.lines import Write
from qsync_tui.store.outbox import Last, Target
from qsync_tui.wording.messages import Message


def session_of(context: Context, name: str) -> Session:
    delivery = context.config.delivery(name)
    requests = [delivery.request, *([delivery.batches.request] if delivery.batches else [])]
    return context.pool.session(
        context.config, delivery.connection, context.secrets, *requests, scheduled=context.scheduled
    )


def target_of(context: Context, name: str, session: Session) -> Target:
    config = context.config
    delivery = context.config.delivery(name)
    target = config.reconciliation(delivery.reconciliation).target.strategy
    strategy = config.strategy(target)
    dialect = session.dialect
    account = [dialect.auth.get(setting) for setting in dialect.account]
    system = urlsplit(session.wire.url).netloc.lower() + (f" {digest(account)}" if account else "")
    listed = strategy.request.path.strip("/") if strategy.request else strategy.table
    return Target(target, [*config.settings.strategies], system, delivery.request.path.strip("/"), listed)


class Recorder:
    def __init__(self, context: Context, delivery: str, target: Target, run: int) -> None:
        self.target = target
        self._context = context
        self._delivery = delivery
        self._run = run
        copy.sync(context)
        with context.database.read() as cursor:
            self._sequence = cursor.number("journal.last_sequence")

    def record(self, *events: Last) -> None:
        """Writes the lines to the journal, each with the present time."""
        if events:
            file.append(file.path_of(self._context), [self._line(each) for each in events])

    def _line(self, event: Last) -> Write:
        now = self._context.clock.now()
        target = self.target
        self._sequence = max(self._sequence + 1, now * 1000)
        return Write(
            entry=uuid4().hex,
            sequence=self._sequence,
            made_at=now,
            run=self._run,
            delivery=self._delivery,
            target=target.target,
            system=target.system,
            write_path=target.write_path,
            list_path=target.list_path,
            key=event.key,
            row_id=event.row_id,
            row_hash=event.row_hash,
            lines=event.lines,
            event=event.event,
            step=event.step,
            steps=event.steps,
            digest=event.digest,
            said=event.said,
        )

    def confirm(self, lasts: Iterable[Last], said: Message) -> None:
        self.record(*(replace(each, event=Event.CONFIRMED, step=each.steps - 1, said=said) for each in lasts))
