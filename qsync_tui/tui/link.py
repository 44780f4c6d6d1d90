"""The engine's client, for an event loop."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import BinaryIO

from qsync_tui.api.base import Call, Job, Reply
from qsync_tui.engine.client import Client


class Link:
    def __init__(self, client: Client) -> None:
        self.client = client

    async def call(
        self, request: Call[Reply], files: Sequence[BinaryIO] = (), on_progress: Callable[[Job], None] | None = None
    ) -> Reply:
        loop, reply = asyncio.get_running_loop(), Future[Reply]()

        def report(job: Job) -> None:
            if on_progress:
                with suppress(RuntimeError):  # the screen has closed
                    loop.call_soon_threadsafe(on_progress, job)

        def run() -> None:
            if reply.set_running_or_notify_cancel():
                try:
                    reply.set_result(self.client.call(request, files, report))
                except Exception as error:
                    reply.set_exception(error)

        # Not the loop's executor: quitting would wait for a long poll, or a whole job, to come back.
        threading.Thread(target=run, daemon=True).start()
        return await asyncio.wrap_future(reply)
