"""asyncio's own streams beneath httpx. Its default, AnyIO, adds half again to the cost of every request."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpcore

_BUFFER = 1 << 20


@asynccontextmanager
async def _connecting(seconds: float | None) -> AsyncIterator[None]:
    """Only a failure here is known to have sent nothing, and deliveries rely on telling it from the others."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise httpcore.ConnectTimeout("timed out") from None
    except OSError as error:
        raise httpcore.ConnectError(str(error) or type(error).__name__) from None


class _Stream(httpcore.AsyncNetworkStream):
    """Reads and writes have no timeouts of their own: `Wire` bounds the whole exchange."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return await self._reader.read(max_bytes)

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._writer.write(buffer)

    async def aclose(self) -> None:
        self._writer.transport.abort()

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> "_Stream":
        async with _connecting(timeout):
            await self._writer.start_tls(ssl_context, server_hostname=server_hostname)
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # asked of an idle connection: a stray reply must not answer the next request
            unread = self._reader._buffer  # type: ignore[attr-defined]
            return bool(unread) or self._reader.at_eof() or self._writer.is_closing()
        return self._writer.get_extra_info(info)


class Streams(httpcore.AsyncNetworkBackend):
    def __init__(self, first_wait: float) -> None:
        self._wait = first_wait  # seconds

    async def connect_tcp(self, host: str, port: int, timeout: float | None = None, *_: Any, **__: Any) -> _Stream:
        wait, self._wait = self._wait, 0
        async with _connecting(timeout):
            await asyncio.sleep(wait)
            return _Stream(*await asyncio.open_connection(host, port, limit=_BUFFER, happy_eyeballs_delay=0.25))
