"""A transport for each request in flight. One shared httpx pool spends more time sorting itself than sending."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle

import httpx

from qsync_tui.connectors.streams import Streams
from qsync_tui.errors import UsageError


class Lanes:
    def __init__(self, open_one: Callable[[], httpx.AsyncBaseTransport]) -> None:
        self._open_one = open_one
        self._free = [open_one()]

    @contextmanager
    def one(self) -> Iterator[httpx.AsyncBaseTransport]:
        transport = self._free.pop() if self._free else self._open_one()
        try:
            yield transport
        finally:
            self._free.append(transport)

    async def close(self) -> None:
        for transport in self._free:
            await transport.aclose()


def open_lanes(url: str, ca: str | None, proxy: str | None) -> Lanes:
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise UsageError(f"Can't use {ca} as the CA of {url}: {error.strerror}.") from None

    # A small server drops connections that all arrive at once, and TCP then waits a second before it tries again.
    waits = cycle(0.005 * lane for lane in range(16))

    def open_one() -> httpx.AsyncHTTPTransport:
        transport = httpx.AsyncHTTPTransport(verify=context, proxy=proxy)
        transport._pool._network_backend = Streams(next(waits))  # httpx doesn't pass this setting on
        return transport

    try:
        return Lanes(open_one)
    except (ValueError, httpx.InvalidURL, ImportError):
        raise UsageError(f"The proxy for {url} must be an address such as http://proxy.example.com:3128.") from None
