"""Sending one row, with the intent on the disk before each request and the outcome after it."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import Any

from qsync_tui.api.kinds import Event
from qsync_tui.config.template_language import RenderError
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.http.session import Session, Write
from qsync_tui.connectors.reply_claims import Shape, is_good, says_success, shape_of
from qsync_tui.context import Context
from qsync_tui.deliver.payload import Payload
from qsync_tui.deliver.recorder import Recorder
from qsync_tui.deliver.send_rules import Candidate
from qsync_tui.grammars import exact_json
from qsync_tui.store.outbox import Last
from qsync_tui.wording.messages import Message, verbatim
from qsync_tui.wording.sentences.connection_sentences import Reply
from qsync_tui.wording.sentences.delivery_sentences import Sending

# The statuses that turn a request away before it is acted on. Others don't: a 409 or a 412 may mean that an earlier
# copy was saved, a 423 or a 424 that a part was, and a 499 that a gateway gave up waiting.
_REFUSALS = frozenset({400, 402, 403, 404, 405, 406, 407, 410, 411, 413, 414, 415, 422, 428, 431, 451})


def outcome_of(failure: CallFailed) -> Event:
    """A server may save a document and still report an error, so only an HTTP refusal counts as unsaved."""
    if failure.fault in (Fault.UNSENT, Fault.LOCKED_OUT):
        return Event.UNSENT
    return Event.REFUSED if failure.fault is Fault.REFUSED and failure.status in _REFUSALS else Event.UNKNOWN


class Sender:
    def __init__(self, context: Context, session: Session, recorder: Recorder) -> None:
        self._context = context
        self._session = session
        self._recorder = recorder
        # The codes that meant success, for headers and for batches apart.
        self._good_codes: defaultdict[bool, dict[str, set[str]]] = defaultdict(dict)

    async def send(self, row: Candidate, payload: Payload, first_step: int) -> tuple[Event, Message]:
        """Returns how the last request ended, and the target's words."""
        replies = {"TARGET": row.document or {}, "HEADER": {}}
        said = verbatim(await asyncio.to_thread(self._header_reply, row.key, payload.digest) if first_step else "")
        for step in range(first_step, payload.steps):
            if step == max(first_step, 1):
                with suppress(ValueError):
                    replies["HEADER"] = exact_json.loads(said.text())
            event, said = await self._step(row, payload, step, replies)
            await self._record(row, payload, step, event, said)
            if event is not Event.ACKNOWLEDGED:
                return event, said
        return Event.ACKNOWLEDGED, said

    async def _record(self, row: Candidate, payload: Payload, step: int, event: Event, said: Message | None) -> None:
        last = Last(
            row.key, event, step, payload.steps, payload.digest, 0, 0, said, row.row_id, row.row_hash, payload.lines
        )
        await asyncio.to_thread(self._recorder.record, last)

    async def _step(
        self, row: Candidate, payload: Payload, step: int, replies: dict[str, Any]
    ) -> tuple[Event, Message]:
        session = self._session
        idempotent = payload.delivery.may_repeat if step else payload.delivery.idempotent
        attempts = 0
        try:
            call = payload.call(step, replies)
        except RenderError as error:
            said = error.said.changed(session.mask)
            return Event.UNSENT, Sending.needs_document(said) if step else said

        async def announce() -> None:
            nonlocal attempts
            if attempts and not idempotent:  # it is tried again only where no connection was made
                await self._record(row, payload, step, Event.UNSENT, None)
            attempts += 1
            await self._record(row, payload, step, Event.INTENT, verbatim(payload.shown(step, replies)))

        acknowledgement = partial(self._acknowledgement, call, self._good_codes[step > 0])
        try:
            reply = await session.call(call, acknowledgement, Write(announce, idempotent))
        except CallFailed as failure:
            outcome = outcome_of(failure)
            if outcome is Event.UNSENT and idempotent and attempts > 1:  # an earlier attempt may have arrived
                outcome = Event.UNKNOWN
            return outcome, failure.said
        return Event.ACKNOWLEDGED, verbatim(session.mask(reply))

    def _acknowledgement(self, call: Call, good: dict[str, set[str]], body: Body) -> str:
        if body.status == 200 and not body.content.strip():
            raise CallFailed(Fault.UNCLEAR, Reply.empty())
        if body.is_web_page and call.json is not None:
            raise CallFailed(Fault.UNCLEAR, Reply.not_json(body.excerpt))
        for answer in _answers(body):
            shape = shape_of(answer, None, self._session.settings.errors)
            # An empty 201 or 204 is a success, but an empty 200 may not be.
            if body.status == 200 or not shape.is_hollow:
                _check_saved(shape, good, body)
        return body.excerpt

    def _header_reply(self, key: str, digest: str) -> str:
        with self._context.database.read() as cursor:
            return next(iter(cursor.column(str, "journal.header_reply", key=key, digest=digest)), "")


def _check_saved(shape: Shape, good: dict[str, set[str]], body: Body) -> None:
    """Adds to the `good` codes."""
    if shape.error:
        raise CallFailed(Fault.UNCLEAR, Reply.holds_error(shape.error))
    if not is_good(shape, good):
        raise CallFailed(Fault.UNCLEAR, Reply.not_saved(body.excerpt))
    if says_success(shape.message):  # without such words, a code may be the new document's own
        for path, value in shape.plain_codes.items():
            good.setdefault(path, set()).add(value)


def _answers(body: Body) -> list[Any]:
    """A batch of calls gets a list of answers, and XML has its answer inside the root element."""
    if not body.is_data:
        return []
    whole = body.get("")
    if body.is_xml:
        return [root for root in whole.values() if root]
    return [each for each in whole if each] if isinstance(whole, list) else [whole]
