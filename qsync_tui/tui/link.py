"""The engine's client, for an event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from qsync_tui.engine.client import Client


class Link:
    def __init__(self, client: Client) -> None:
        self.client = client

    async def call(self, name: str, /, **parameters: Any) -> Any:
        return await _aside(lambda: self.client.call(name, **parameters))

    async def job(self, id: str) -> Any:
        return await _aside(lambda: self.client.ask_running("job", id=id))


async def _aside(work: Callable[[], Any]) -> Any:
    # Not the loop's executor: quitting would wait for a long poll to come back.
    future: Future[Any] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
