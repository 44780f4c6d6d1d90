"""One HTTP exchange with a connection's host, with every failure named."""

import asyncio
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import cached_property, lru_cache
from urllib.parse import quote, urlencode, urljoin, urlsplit

import httpx

from qsync_tui import __version__, exact
from qsync_tui.clock import Clock
from qsync_tui.config.settings import Connection
from qsync_tui.connectors.call import Call, CallFailed, Fault, pairs
from qsync_tui.connectors.lanes import Lanes
from qsync_tui.times import SECOND, show_duration, to_ms

_MOST_REDIRECTS = 5
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)
_url = lru_cache(maxsize=64)(httpx.URL)  # parsing is slow, and pages mostly share one address
_FAULT_OF_STATUS = {401: Fault.EXPIRED, 408: Fault.UNCLEAR, 429: Fault.BUSY}


class Wire:
    def __init__(
        self,
        settings: Connection,
        url: str,
        headers: dict[str, str],
        lanes: Lanes,
        clock: Clock,
    ) -> None:
        self.url = url
        self._settings = settings
        self._headers = {"User-Agent": f"qsync/{__version__}", "Accept": "application/json", "Accept-Encoding": "gzip"}
        self._headers |= headers
        self._lanes = lanes
        self._clock = clock

    @cached_property
    def _home(self) -> tuple[str, str, int | None]:
        return _origin(httpx.URL(self.url))

    def follow(self, link: str, base: str = "") -> str:
        """The address of a link that the server gave. Credentials never follow one to another host."""
        try:
            address = urljoin(base or self.url, link)
            origin = _origin(httpx.URL(address))
        except (httpx.InvalidURL, ValueError):
            raise CallFailed(Fault.UNUSABLE, f"the server points to something that isn't an address: {link}") from None
        if origin != self._home:
            elsewhere = f"{origin[0]}://{urlsplit(address).netloc.rpartition('@')[2]}"
            raise CallFailed(Fault.UNUSABLE, f"the server points to another host, {elsewhere}; qsync doesn't follow")
        return address

    def address(self, call: Call) -> str:
        whole = call.path.startswith(("http://", "https://")) or not call.path
        address = (call.path or self.url) if whole else f"{self.url.rstrip('/')}/{call.path.lstrip('/')}"
        return (
            f"{address}{'&' if '?' in address else '?'}{urlencode(pairs(call.query), quote_via=quote)}"
            if call.query
            else address
        )

    async def exchange(self, call: Call, *, redirects: bool) -> tuple[int, bytes]:
        """The status and UTF-8 content of a 2xx reply."""
        address = self.address(call)
        for _ in range(_MOST_REDIRECTS + 1):
            response, content = await self._send(call, address)
            status = response.status_code
            if response.is_success:
                return status, content
            if not (redirects and response.has_redirect_location):
                break
            address = self.follow(response.headers["Location"], address)
        default = Fault.UNCLEAR if status >= 500 else Fault.REFUSED if status >= 400 else Fault.UNUSABLE
        message = f"HTTP {status}: {content[:20_000].decode(errors='replace').strip() or response.reason_phrase}"
        wait = self._retry_after(response.headers.get("Retry-After", ""))
        raise CallFailed(_FAULT_OF_STATUS.get(status, default), message, status=status, wait=wait, content=content)

    async def _send(self, call: Call, address: str) -> tuple[httpx.Response, bytes]:
        timeout = self._settings.timeout
        try:
            request = self._request(call, address)
            with self._lanes.one() as transport:
                async with asyncio.timeout(timeout / SECOND):  # for the whole reply: a trickle must not last for ever
                    response = await transport.handle_async_request(request)
                    try:
                        return response, await self._content(response)
                    finally:
                        await response.aclose()
        except _NEVER_SENT as error:
            hint = ". For a private CA, set `ca` on the connection" if "CERTIFICATE_VERIFY" in str(error) else ""
            raise CallFailed(Fault.UNSENT, f"can't connect to {urlsplit(address).netloc}: {error}{hint}") from None
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeEncodeError) as error:
            raise CallFailed(Fault.REFUSED, f"the request can't be sent as HTTP: {error}") from None
        except (TimeoutError, httpx.TimeoutException):
            raise CallFailed(Fault.UNCLEAR, f"no whole reply within {show_duration(timeout)}") from None
        except (httpx.HTTPError, OSError) as error:
            raise CallFailed(Fault.UNCLEAR, f"the connection broke: {str(error) or type(error).__name__}") from None

    def _request(self, call: Call, address: str) -> httpx.Request:
        headers = dict(self._headers)
        if call.form is not None or call.json is not None:
            kind = "json" if call.form is None else "x-www-form-urlencoded"
            headers = {"Content-Type": f"application/{kind}; charset=utf-8"} | headers
        headers |= {name: exact.text_of(value) or "" for name, value in call.headers.items()}
        unique = {name.lower(): (name.encode(), value.encode()) for name, value in headers.items()}
        connecting = {"timeout": {"connect": min(self._settings.timeout / SECOND / 2, 15)}}
        return httpx.Request(
            call.method, _url(address), headers=list(unique.values()), content=call.body.encode(), extensions=connecting
        )

    async def _content(self, response: httpx.Response) -> bytes:
        most = self._settings.max_reply_mb
        too_large = CallFailed(Fault.UNUSABLE, f"the reply is over {most} MB. Lower paging.size, or raise max_reply_mb")
        declared = response.headers.get("Content-Length", "")
        if declared.isdecimal() and int(declared) > most << 20:
            raise too_large
        chunks, size = [], 0
        async for chunk in response.aiter_bytes():
            chunks.append(chunk)
            if (size := size + len(chunk)) > most << 20:
                raise too_large
        content, encoding = b"".join(chunks), response.encoding or "utf-8"
        try:
            text = content.decode(encoding, "strict" if response.is_success else "replace")
        except UnicodeDecodeError:
            raise CallFailed(Fault.UNCLEAR, f"the reply is not valid {encoding} text") from None
        usable = exact.mended(text.removeprefix("\ufeff"))
        return content if usable is text and encoding == "utf-8" and response.is_success else usable.encode()

    def _retry_after(self, header: str) -> float | None:
        if header.replace(".", "", 1).isdecimal():
            return min(float(header), 1e8) * SECOND
        try:
            until = parsedate_to_datetime(header)
        except ValueError:
            return None
        return max(0, to_ms(until.replace(tzinfo=until.tzinfo or UTC)) - self._clock.now())


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port
