"""The sockets under httpx.

httpx's own transport takes three times the processor time of aiohttp's for each request. The ready-made bridge between
them reports a connection that broke as one that was never made, which would let a write go twice. So this is the
bridge: it sends once, and raises `httpx.ConnectError` only if no connection was made.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import aiohttp
import httpx
from yarl import URL

_NO_CONNECTION = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError)
_CHUNK = 64 << 10  # bytes. A compressed one unpacks to a thousand times as many, before the size can be checked
_BETWEEN_CONNECTIONS = 0.004  # seconds
_MOST_RETIRED = 16  # sessions that take no new request, and may still have some under way


class Network(httpx.AsyncBaseTransport):
    def __init__(self, tls: ssl.SSLContext | None, proxy: str | None, connect_seconds: float) -> None:
        self._tls = tls
        self._proxy = proxy
        self._connect_seconds = connect_seconds
        self._session: aiohttp.ClientSession | None = None
        self._retired: list[aiohttp.ClientSession] = []
        self._waiting = 0
        self._most_waiting = 0

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        self._waiting += 1
        try:
            if self._waiting > self._most_waiting:
                # A small server drops connections that all arrive at once, and TCP then waits a second to try again.
                self._most_waiting = self._waiting
                await asyncio.sleep(_BETWEEN_CONNECTIONS * (self._waiting - 1))
            reply = await self._send(request)
        finally:
            self._waiting -= 1
        return httpx.Response(reply.status, headers=reply.raw_headers, stream=_Content(reply))

    async def _send(self, request: httpx.Request) -> aiohttp.ClientResponse:
        session = self._session = self._session or self._new_session()
        headers = [(name.decode(), value.decode()) for name, value in request.headers.raw]  # with their capitals
        address = URL(str(request.url), encoded=True)
        with _as_httpx_errors():
            reply = await session.request(
                request.method, address, headers=headers, data=request.content or None, allow_redirects=False
            )
        # It may have been written while the connection lay idle, and the real reply would answer the next request.
        if reply.status == httpx.codes.REQUEST_TIMEOUT and session is self._session:
            self._retired.append(session)
            self._session = None
            if len(self._retired) > _MOST_RETIRED:
                await self._retired.pop(0).close()
        return reply

    def _new_session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls or True),
            timeout=aiohttp.ClientTimeout(connect=self._connect_seconds),
            proxy=self._proxy,
            middlewares=(_once,),
            # Cookies, headers and unpacking are httpx's.
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Content-Type",),
            auto_decompress=False,
            max_field_size=1 << 16,
            read_bufsize=1 << 20,
        )

    async def aclose(self) -> None:
        for session in filter(None, [*self._retired, self._session]):
            await session.close()


class _Content(httpx.AsyncByteStream):
    def __init__(self, reply: aiohttp.ClientResponse) -> None:
        self._reply = reply

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_httpx_errors():
            while chunk := await self._reply.content.read(_CHUNK):
                yield chunk

    async def aclose(self) -> None:
        self._reply.release()


async def _once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp sends a GET or a PUT again when its connection breaks, unless the error is none of its own."""
    with _as_httpx_errors():
        return await send(request)


@contextmanager
def _as_httpx_errors() -> Iterator[None]:
    try:
        yield
    except _NO_CONNECTION as error:
        reason = getattr(error, "os_error", None) or getattr(error, "message", None) or type(error).__name__
        raise httpx.ConnectError(str(reason)) from error
    except (aiohttp.ClientError, OSError) as error:
        raise httpx.ReadError(str(getattr(error, "message", None) or error) or type(error).__name__) from error
