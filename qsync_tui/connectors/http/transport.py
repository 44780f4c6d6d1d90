"""Bytes to a host and back. Simulations put their own `Transport` in its place."""

import asyncio
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.display.sentences.connecting import Link, Reply
from qsync_tui.errors import UsageError
from qsync_tui.times import SECOND, show_duration

if TYPE_CHECKING:
    import aiohttp


@dataclass(frozen=True)
class Sent:
    method: str
    address: str
    headers: Mapping[str, str]
    body: bytes
    timeout: int  # for the whole reply: a trickle must not last for ever
    most_mb: int


@dataclass(frozen=True)
class Received:
    status: int
    headers: Mapping[str, str]  # by their names in lower case
    content: bytes


class Transport(Protocol):
    async def send(self, sent: Sent) -> Received:
        """Sends once, and follows no redirect. Raises `CallFailed`, as `UNSENT` only if no connection was made."""

    async def close(self) -> None: ...


class Network:
    """One connection's sockets and cookies."""

    def __init__(self, ca: str | None, proxy: str | None) -> None:
        if proxy and not (proxy.startswith(("http://", "https://")) and urlsplit(proxy).hostname):
            raise UsageError(Link.bad_proxy())
        try:
            self._tls: ssl.SSLContext | bool = ssl.create_default_context(cafile=ca) if ca else True
        except OSError as error:
            raise UsageError(Link.bad_ca(ca, error.strerror)) from None
        self._proxy = proxy
        self._session: aiohttp.ClientSession | None = None
        self._retired: list[aiohttp.ClientSession] = []
        self._cookies: aiohttp.CookieJar | None = None
        self._in_flight = self._most_in_flight = 0

    async def send(self, sent: Sent) -> Received:
        import aiohttp  # slow to load, and many commands ask nothing of any host

        self._in_flight += 1
        try:
            if self._in_flight > self._most_in_flight:
                # A small server drops connections that all arrive at once, and TCP then waits a second to try again.
                self._most_in_flight = self._in_flight
                await asyncio.sleep(0.004 * (self._in_flight - 1))
            async with asyncio.timeout(sent.timeout / SECOND):
                return await self._exchange(sent)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError) as error:
            said = Link.cant_verify if "CERTIFICATE_VERIFY" in str(error) else Link.cant_connect
            reason = getattr(error, "os_error", None) or getattr(error, "message", None) or type(error).__name__
            raise CallFailed(Fault.UNSENT, said(urlsplit(sent.address).netloc, reason)) from None
        except TimeoutError:
            raise CallFailed(Fault.UNCLEAR, Link.timed_out(show_duration(sent.timeout))) from None
        except (aiohttp.ClientError, OSError) as error:
            raise _broke(error) from None
        except ValueError as error:
            raise CallFailed(Fault.LOCKED_OUT, Link.not_http(error)) from None
        finally:
            self._in_flight -= 1
            while self._retired and not self._in_flight:
                await self._retired.pop().close()

    async def _exchange(self, sent: Sent) -> Received:
        import aiohttp
        from yarl import URL

        if self._cookies is None:
            self._cookies = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # "unsafe" takes a bare IP address's
        session = self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._tls),
            cookie_jar=self._cookies,
            timeout=aiohttp.ClientTimeout(connect=min(sent.timeout / SECOND / 2, 15)),
            middlewares=(_once,),
            skip_auto_headers=("Content-Type",),
            max_field_size=1 << 16,
            read_bufsize=1 << 20,
            proxy=self._proxy,
        )
        address = URL(sent.address, encoded=True)
        async with session.request(
            sent.method, address, headers=sent.headers, data=sent.body or None, allow_redirects=False
        ) as response:
            # It may have been written while the connection lay idle, and the real reply would answer the next request.
            if response.status == 408 and session is self._session:
                self._retired.append(session)
                self._session = None
            chunks, size = [], 0
            async for chunk in response.content.iter_any():
                chunks.append(chunk)
                if max(size := size + len(chunk), response.content_length or 0) > sent.most_mb << 20:
                    raise CallFailed(Fault.UNUSABLE, Reply.too_large(sent.most_mb))
            headers = {name.lower(): ", ".join(response.headers.getall(name)) for name in response.headers}
            return Received(response.status, headers, b"".join(chunks))

    async def close(self) -> None:
        if self._session:
            await self._session.close()


async def _once(request: Any, send: Any) -> Any:
    """aiohttp sends a GET or a PUT again when its connection breaks, and a write must not go twice."""
    import aiohttp

    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _broke(error) from None


def _broke(error: Exception) -> CallFailed:
    return CallFailed(Fault.UNCLEAR, Link.broke(getattr(error, "message", None) or str(error) or type(error).__name__))
