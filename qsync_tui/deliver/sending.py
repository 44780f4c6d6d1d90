"""Sending one row, with the intent on the disk before each request and the outcome after it."""

import asyncio
from contextlib import suppress
from typing import Any

from qsync_tui import exact
from qsync_tui.api.kinds import Event
from qsync_tui.config.language import RenderError
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.http.envelope import refuse_errors
from qsync_tui.connectors.http.session import Session, Write
from qsync_tui.context import Context
from qsync_tui.deliver.payload import Payload
from qsync_tui.deliver.recording import Recorder
from qsync_tui.deliver.rules import Candidate
from qsync_tui.display.sentences.connecting import Reply
from qsync_tui.messages import Message, verbatim
from qsync_tui.store.outbox import Last


def outcome_of(failure: CallFailed) -> Event:
    """Servers save first and complain later, so only HTTP's own refusal is believed."""
    if failure.fault in (Fault.UNSENT, Fault.LOCKED_OUT):
        return Event.UNSENT
    return Event.REFUSED if failure.fault is Fault.REFUSED and 400 <= (failure.status or 0) < 500 else Event.UNKNOWN


class Sender:
    def __init__(self, context: Context, session: Session, recorder: Recorder) -> None:
        self._context, self._session, self._recorder = context, session, recorder

    async def send(self, row: Candidate, payload: Payload, first_step: int) -> tuple[Event, Message]:
        """Returns how the last request ended, and the target's words."""
        replies = {"TARGET": row.document or {}, "HEADER": {}}
        said = verbatim(await asyncio.to_thread(self._header_reply, row.key, payload.digest) if first_step else "")
        for step in range(first_step, payload.steps):
            if step == max(first_step, 1):
                with suppress(ValueError):
                    replies["HEADER"] = exact.loads(said.text())
            event, said = await self._step(row, payload, step, replies)
            await self._record(row, payload, step, event, said)
            if event is not Event.ACKNOWLEDGED:
                return event, said
        return Event.ACKNOWLEDGED, said

    async def _record(self, row: Candidate, payload: Payload, step: int, event: Event, said: Message | None) -> None:
        await asyncio.to_thread(
            self._recorder.record, Last(row.key, event, step, payload.steps, payload.digest, 0, 0, said, row.row_id)
        )

    async def _step(
        self, row: Candidate, payload: Payload, step: int, replies: dict[str, Any]
    ) -> tuple[Event, Message]:
        session, idempotent, attempts = self._session, payload.delivery.idempotent, 0
        try:
            call = payload.call(step, replies)
        except RenderError as error:
            return Event.UNSENT, error.said.changed(session.mask)

        async def announce() -> None:
            nonlocal attempts
            if attempts and not idempotent:  # it is tried again only where no connection was made
                await self._record(row, payload, step, Event.UNSENT, None)
            attempts += 1
            await self._record(row, payload, step, Event.INTENT, verbatim(payload.shown(step, replies)))

        try:
            return Event.ACKNOWLEDGED, verbatim(
                session.mask(await session.call(call, _acknowledgement, Write(announce, idempotent)))
            )
        except CallFailed as failure:
            return Event.UNKNOWN if idempotent and attempts > 1 and outcome_of(failure) is Event.UNSENT else outcome_of(
                failure
            ), failure.said

    def _header_reply(self, key: str, digest: str) -> str:
        with self._context.database.read() as cursor:
            return next(iter(cursor.column(str, "journal.header_reply", key=key, digest=digest)), "")


def _acknowledgement(body: Body) -> str:
    if body.status == 200 and not body.content.strip():
        raise CallFailed(Fault.UNCLEAR, Reply.empty())
    if body.content.lstrip().startswith(b"{") and b'"errors"' in body.content:
        refuse_errors(body)
    return body.excerpt
