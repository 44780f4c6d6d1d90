"""One HTTP exchange with a connection's host, made with httpx, with every failure named."""

import asyncio
import codecs
import re
import ssl
from contextlib import aclosing
from dataclasses import replace
from functools import cached_property, lru_cache

import httpx

from qsync_tui import __version__
from qsync_tui.basics.clock import Clock
from qsync_tui.config.settings import Connection
from qsync_tui.connectors.body import Body, http_time
from qsync_tui.connectors.call import Call, CallFailed, Fault, pairs
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.times import SECOND, show_duration
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.connection_sentences import Link, Reply

_MOST_REDIRECTS = 5
_USUAL_HEADERS = {"User-Agent": f"qsync/{__version__}", "Accept": "application/json", "Accept-Encoding": "gzip"}
_FAULT_OF_STATUS = {401: Fault.EXPIRED, 408: Fault.UNCLEAR, 425: Fault.BUSY, 429: Fault.BUSY, 499: Fault.UNCLEAR}
_PACKING = re.compile(r"\b(?:gzip|deflate|br|zstd)\b")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030"}  # servers use the narrow names for text that needs the wide one
_PUT_ON_ANYTHING = ("iso8859-1", "cp1252", "ascii", "utf-16")  # the labels that Java and .NET give by default
_parsed_address = lru_cache(maxsize=64)(httpx.URL)  # every page of a listing has the same one


class _Cookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        """httpx would copy the whole request to look for them, which is a twentieth of a pull's work."""
        if "set-cookie" in response.headers:
            super().extract_cookies(response)


class _Client(httpx.AsyncClient):
    """Cookies that are given to a client are copied into httpx's own class, so this is the way to have another."""

    cookies = cached_property(lambda _: _Cookies())  # type: ignore[override]


class Wire:
    def __init__(
        self, settings: Connection, url: str, headers: dict[str, str], transport: httpx.AsyncBaseTransport, clock: Clock
    ) -> None:
        self.url = url
        self._settings = settings
        self._clock = clock
        self._client = _Client(transport=transport, trust_env=False, timeout=None)
        self._headers = headers

    async def close(self) -> None:
        await self._client.aclose()

    def follow(self, link: str, call: Call) -> str:
        """The address of a link in the reply to `call`. Credentials never follow one to another host."""
        try:
            address = self._address(call).join(link).copy_with(fragment=None)
        except (httpx.InvalidURL, ValueError):
            raise CallFailed(Fault.UNUSABLE, Link.not_an_address(link)) from None
        own = httpx.URL(self.url)
        if (address.scheme, address.netloc) != (own.scheme, own.netloc):
            raise CallFailed(Fault.UNUSABLE, Link.another_host(f"{address.scheme}://{address.netloc.decode()}"))
        return str(address)

    async def exchange(self, call: Call, *, redirects: bool) -> Body:
        """A 2xx reply. Raises `CallFailed`, as `UNSENT` only if no connection was made."""
        for _ in range(_MOST_REDIRECTS + 1):
            reply, content = await self._send(self._request(call))
            if reply.is_success:
                return self._body(reply, content, "strict")
            if not (redirects and reply.has_redirect_location):
                break
            # httpx would follow to any host, and would turn a POST into a GET that has lost its times and its page.
            address = self.follow(reply.headers["location"], call)
            if reply.status_code == httpx.codes.SEE_OTHER:
                call = Call("GET", address, headers=call.headers)
            else:
                call = replace(call, path=address, query={})
        raise self._failure(self._body(reply, content, "replace"))

    def _address(self, call: Call) -> httpx.URL:
        if call.path.startswith(("http://", "https://")):
            address = httpx.URL(call.path)
        else:
            base, mark, query = self.url.partition("?")
            path = f"{base.rstrip('/')}/{call.path.lstrip('/')}" if call.path else base
            address = _parsed_address(path.replace("#", "%23") + mark + query)
        if not call.query:
            return address
        held = address.params  # a link may bring the key along
        added = httpx.QueryParams(tuple(pair for pair in pairs(call.query) if pair[0] not in held))
        # Not every server reads + as a space.
        parts = [address.query, str(added).replace("+", "%20").encode()]
        return address.copy_with(query=b"&".join(filter(None, parts)) or None)

    def _request(self, call: Call) -> httpx.Request:
        named = dict(_USUAL_HEADERS)
        if call.form is not None:
            named["Content-Type"] = "application/x-www-form-urlencoded; charset=utf-8"
        elif call.json is not None:
            named["Content-Type"] = "application/json; charset=utf-8"
        try:
            headers = httpx.Headers(named, encoding="utf-8")
            for name, value in (*self._headers.items(), *call.headers.items()):
                headers[name] = _one_line(exact_json.text_of(value) or "")
            own_cookies = headers.pop("Cookie", None)  # beside such a header, httpx would leave out the server's
            address, cookies = self._address(call), self._client.cookies
            request = httpx.Request(call.method, address, headers=headers, cookies=cookies, content=call.body.encode())
        except (httpx.InvalidURL, ValueError) as error:
            raise CallFailed(Fault.LOCKED_OUT, Link.not_http(error)) from None
        if own_cookies:
            request.headers["Cookie"] = _with_cookies(own_cookies, request.headers.get("Cookie", ""))
        return request

    async def _send(self, request: httpx.Request) -> tuple[httpx.Response, bytes]:
        timeout = self._settings.timeout
        try:
            async with (
                asyncio.timeout(timeout / SECOND),  # for the whole reply: a trickle must not last for ever
                aclosing(await self._client.send(request, stream=True)) as reply,
            ):
                content = await self._content(reply)
        except httpx.ConnectError as error:
            raise CallFailed(Fault.UNSENT, _no_connection(request.url, error)) from None
        except TimeoutError:
            raise CallFailed(Fault.UNCLEAR, Link.timed_out(show_duration(timeout))) from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise CallFailed(Fault.UNCLEAR, Link.broke(error)) from None
        # The stream that httpx gave refers back to its reply, so only a slow sweep for garbage would free either.
        reply.stream = httpx.ByteStream(b"")
        return reply, content

    async def _content(self, reply: httpx.Response) -> bytes:
        most_mb = self._settings.max_reply_mb
        # httpx unpacks each piece whole, and a piece that is packed twice, or in a stronger way, could fill the memory.
        packings = _PACKING.findall(reply.headers.get("content-encoding", "").lower())
        if packings not in ([], ["gzip"], ["deflate"]):
            raise CallFailed(Fault.UNUSABLE, Reply.packed(", ".join(packings)))
        announced = int(reply.headers.get("content-length", 0))
        chunks, size = [], 0
        async for chunk in reply.aiter_bytes():
            chunks.append(chunk)
            size += len(chunk)
            if max(size, announced) > most_mb << 20:
                raise CallFailed(Fault.UNUSABLE, Reply.too_large(most_mb))
        return b"".join(chunks)

    def _body(self, reply: httpx.Response, content: bytes, errors: str) -> Body:
        headers = dict(reply.headers.items())
        encoding = self._settings.encoding or _declared_encoding(headers.get("content-type", ""), content)
        if encoding and encoding != "utf-8":
            try:
                content = content.decode(encoding, errors).encode()
            except (UnicodeError, LookupError):
                raise CallFailed(Fault.UNCLEAR, Reply.not_text(encoding)) from None
        return Body(content.removeprefix(codecs.BOM_UTF8), reply.status_code, headers, is_utf8=bool(encoding))

    def _failure(self, body: Body) -> CallFailed:
        status, headers = body.status, body.headers
        said = Reply.status(str(status), body.excerpt) if body.content.strip() else Reply.bare_status(str(status))
        if status < 400:
            fault = Fault.UNUSABLE
            said = Reply.redirected(str(status), headers["location"]) if "location" in headers else said
        elif status == 403 and "retry-after" in headers:
            fault = Fault.BUSY
        else:
            fault = _FAULT_OF_STATUS.get(status, Fault.REFUSED if status < 500 else Fault.UNCLEAR)
        wait = self._retry_after(headers.get("retry-after", ""))
        server_time = http_time(headers.get("date", ""))
        return CallFailed(fault, said, status=status, wait=wait, content=body.content, server_time=server_time)

    def _retry_after(self, header: str) -> float | None:
        if header.replace(".", "", 1).isdecimal():
            return min(float(header), 1e8) * SECOND
        until = http_time(header)
        return None if until is None else max(0, until - self._clock.now())


@lru_cache(maxsize=64)
def _label_in(content_type: str) -> str | None:
    reply = httpx.Response(200, headers=httpx.Headers({"content-type": content_type}, encoding="utf-8"))
    return codecs.lookup(reply.encoding or "utf-8").name if reply.charset_encoding else None


def _declared_encoding(content_type: str, content: bytes) -> str | None:
    """A label that says something is believed, since a guess from a few characters could alter a key."""
    if not (label := _label_in(content_type)):
        return None
    if label not in _PUT_ON_ANYTHING or not content:
        return _WIDER.get(label, label)
    import chardet  # slow to load, and seldom needed

    found = chardet.detect(
        content, include_encodings=("utf-8", "utf-8-sig", label), no_match_encoding=None, max_bytes=len(content)
    )
    return found["encoding"] or label


def _one_line(value: str) -> str:
    if _CONTROL.search(value):
        raise CallFailed(Fault.LOCKED_OUT, Link.control_character())
    return value


def _with_cookies(own: str, from_server: str) -> str:
    """The server's take the place of those with the same names."""
    cookies = [cookie.strip() for cookie in f"{own};{from_server}".split(";") if cookie.strip()]
    return "; ".join({cookie.partition("=")[0]: cookie for cookie in cookies}.values())


def _no_connection(address: httpx.URL, error: httpx.ConnectError) -> Message:
    host = address.netloc.decode()
    if isinstance(error.__cause__, ssl.SSLCertVerificationError):
        return Link.cant_verify(host, error)
    if isinstance(error.__cause__, ssl.SSLError):
        return Link.no_common_tls(host, error)
    return Link.cant_connect(host, error)
