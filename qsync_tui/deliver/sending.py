"""Sending one parcel, with the intent committed before each request and the outcome after it."""

import asyncio
from contextlib import suppress
from typing import Any

from qsync_tui import exact
from qsync_tui.config.templates import RenderError
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.session import Session, Write
from qsync_tui.deliver.outbox import Outbox
from qsync_tui.deliver.parcel import Parcel
from qsync_tui.deliver.rules import Event

_EVENT_OF_FAULT: dict[Fault, Event] = {
    Fault.UNSENT: "unsent",
    Fault.LOCKED_OUT: "unsent",
    Fault.BUSY: "unsent",
    Fault.EXPIRED: "refused",
    Fault.REFUSED: "refused",
    Fault.UNCLEAR: "unknown",
    Fault.UNUSABLE: "unknown",
}


async def send_parcel(
    outbox: Outbox, session: Session, key: str, parcel: Parcel, first_step: int, document: Any
) -> tuple[Event, str]:
    """Returns how the last request ended, and the target's words."""
    replies = {"TARGET": document or {}, "HEADER": {}}
    reply = await asyncio.to_thread(_header_reply, outbox, key) if first_step else ""
    for step in range(first_step, parcel.steps):
        if step == max(first_step, 1):
            with suppress(ValueError):
                replies["HEADER"] = exact.loads(reply)
        event, reply = await _send_step(outbox, session, key, parcel, step, replies)
        await asyncio.to_thread(outbox.record, key, event, step, parcel.steps, parcel.digest, reply)
        if event != "acknowledged":
            return event, reply
    return "acknowledged", reply


async def _send_step(
    outbox: Outbox, session: Session, key: str, parcel: Parcel, step: int, replies: dict[str, Any]
) -> tuple[Event, str]:
    try:
        call = parcel.call(step, replies)
    except RenderError as error:
        return "unsent", session.mask(str(error))

    async def announce() -> None:
        payload = parcel.shown(step, replies)
        await asyncio.to_thread(outbox.record, key, "intent", step, parcel.steps, parcel.digest, payload)

    try:
        reply = await session.call(call, lambda body: body.excerpt, Write(announce, parcel.delivery.idempotent))
    except CallFailed as failure:
        return _EVENT_OF_FAULT[failure.fault], failure.message
    return "acknowledged", session.mask(reply)


def _header_reply(outbox: Outbox, key: str) -> str:
    with outbox.context.database.read() as cursor:
        return cursor.value("outbox/header_reply", target=outbox.target, key=key) or ""
