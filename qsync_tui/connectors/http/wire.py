"""One HTTP exchange with a connection's host, with every failure named."""

import codecs
import re
from dataclasses import replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import lru_cache
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

from qsync_tui import __version__, exact
from qsync_tui.clock import Clock
from qsync_tui.config.settings import Connection
from qsync_tui.connectors.call import Call, CallFailed, Fault, pairs
from qsync_tui.connectors.http.transport import Received, Sent, Transport
from qsync_tui.display.sentences.connecting import Link, Reply
from qsync_tui.times import SECOND, to_ms

_MOST_REDIRECTS = 5
_FAULT_OF_STATUS = {401: Fault.EXPIRED, 408: Fault.UNCLEAR, 429: Fault.BUSY}
_CHARSET = re.compile(rb"""(?:charset|<\?xml[^>]*encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
# Servers use the narrow names for text that needs the wide one. The mark that begins a UTF-8 text is no part of it.
_CODECS = {"gb2312": "gb18030", "gbk": "gb18030", "ascii": "utf-8-sig", "utf-8": "utf-8-sig"}
_DEFAULT_LABELS = ("iso8859-1", "cp1252", "utf-16")  # which Java and .NET put on UTF-8


class Wire:
    def __init__(self, settings: Connection, url: str, headers: dict[str, str], transport: Transport, clock: Clock):
        self.url, self.transport = url, transport
        self._settings, self._clock = settings, clock
        self._headers = {"User-Agent": f"qsync/{__version__}", "Accept": "application/json", "Accept-Encoding": "gzip"}
        self._headers |= headers

    def follow(self, link: str, base: str = "") -> str:
        """The address of a link that the server gave. Credentials never follow one to another host."""
        try:
            address = urljoin(base or self.url, link)
            origin = _origin(address)
        except ValueError:
            raise CallFailed(Fault.UNUSABLE, Link.not_an_address(link)) from None
        if origin != _origin(self.url):
            raise CallFailed(Fault.UNUSABLE, Link.another_host(f"{origin[0]}://{origin[1]}:{origin[2]}"))
        return address

    def address(self, call: Call) -> str:
        whole = call.path.startswith(("http://", "https://")) or not call.path
        address = (call.path or self.url) if whole else f"{self.url.rstrip('/')}/{call.path.lstrip('/')}"
        held = dict(parse_qsl(address.partition("?")[2], keep_blank_values=True))  # a link may bring the key along
        if query := urlencode([pair for pair in pairs(call.query) if pair[0] not in held], quote_via=quote):
            address += f"{'&' if '?' in address else '?'}{query}"
        return quote(address, safe="%/:?&=@!$'()*+,;[]~")

    async def exchange(self, call: Call, *, redirects: bool) -> Received:
        """A 2xx reply, with its content as UTF-8."""
        for _ in range(_MOST_REDIRECTS + 1):
            reply = await self.transport.send(self._sent(call))
            if 200 <= reply.status < 300:
                return replace(reply, content=_as_utf8(reply, "strict"))
            if not (redirects and reply.status in (301, 302, 303, 307, 308) and "location" in reply.headers):
                break
            address = self.follow(reply.headers["location"], self.address(call))
            call = (
                Call("GET", address, headers=call.headers)
                if reply.status == 303
                else replace(call, path=address, query={})
            )
        raise self._failure(reply)

    def _failure(self, reply: Received) -> CallFailed:
        status, content, wait = (
            reply.status,
            _as_utf8(reply, "replace"),
            self._retry_after(reply.headers.get("retry-after", "")),
        )
        default = Fault.UNCLEAR if status >= 500 else Fault.REFUSED if status >= 400 else Fault.UNUSABLE
        fault = (
            Fault.BUSY if status == 403 and "retry-after" in reply.headers else _FAULT_OF_STATUS.get(status, default)
        )
        said = Reply.status(str(status), content[:20_000].decode(errors="replace").strip() or "∅")
        return CallFailed(fault, said, status=status, wait=wait, content=content)

    def _sent(self, call: Call) -> Sent:
        headers = dict(self._headers)
        if call.form is not None or call.json is not None:
            kind = "json" if call.form is None else "x-www-form-urlencoded"
            headers = {"Content-Type": f"application/{kind}; charset=utf-8"} | headers
        headers |= {name: exact.text_of(value) or "" for name, value in call.headers.items()}
        unique = dict({name.lower(): (name, value) for name, value in headers.items()}.values())
        settings = self._settings
        return Sent(
            call.method, self.address(call), unique, call.body.encode(), settings.timeout, settings.max_reply_mb
        )

    def _retry_after(self, header: str) -> float | None:
        if header.replace(".", "", 1).isdecimal():
            return min(float(header), 1e8) * SECOND
        return None if (until := http_time(header)) is None else max(0, until - self._clock.now())


@lru_cache(maxsize=8)
def http_time(header: str) -> int | None:
    try:
        time = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return to_ms(time.replace(tzinfo=time.tzinfo or UTC))


def _as_utf8(reply: Received, errors: str) -> bytes:
    content = reply.content
    opening = b"charset=utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else content[:100]
    in_markup = b"" if opening.lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith((b"{", b"[")) else opening
    declared = _CHARSET.search(reply.headers.get("content-type", "").encode(errors="replace") + b" " + in_markup)
    try:
        codec = codecs.lookup(declared[1].decode()).name if declared else "utf-8"
        if codec in _DEFAULT_LABELS and "\ufffd" not in content.decode(errors="replace") and b"\0" not in content:
            codec = "utf-8"
        text = content.decode(_CODECS.get(codec, codec), errors)
        return content.removeprefix(codecs.BOM_UTF8) if (codec, errors) == ("utf-8", "strict") else text.encode()
    except (UnicodeError, LookupError):
        if errors != "strict":
            return content
        raise CallFailed(Fault.UNCLEAR, Reply.not_text(declared[1].decode() if declared else "UTF-8")) from None


def _origin(address: str) -> tuple[str, str | None, int]:
    parts = urlsplit(address)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
