"""Calling the engine's client, which blocks, from the event loop."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import BinaryIO

from qsync_tui.api.protocol import Call, Job, Reply
from qsync_tui.engine.client import Client


async def call_engine(
    client: Client,
    request: Call[Reply],
    files: Sequence[BinaryIO] = (),
    on_progress: Callable[[Job], None] = lambda job: None,
) -> Reply:
    loop = asyncio.get_running_loop()

    def report(job: Job) -> None:
        with suppress(RuntimeError):  # the screen has closed
            loop.call_soon_threadsafe(on_progress, job)

    return await on_a_thread(lambda: client.call(request, files, report))


async def on_a_thread(work: Callable[[], Reply]) -> Reply:
    reply = Future[Reply]()

    def run() -> None:
        if reply.set_running_or_notify_cancel():
            try:
                reply.set_result(work())
            except Exception as error:
                reply.set_exception(error)

    # Not a thread worker: quitting would wait for a long poll, or a whole job, to come back.
    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(reply)
