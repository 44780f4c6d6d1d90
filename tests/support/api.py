"""A list API with every ordinary paging fault, and a loopback server to put it on."""

import asyncio
import itertools
import json
import random
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import httpx

from qsync_tui.grammars.times import DAY, to_ms
from tests.support.clock import at

START = at("2026-05-11 00:00")
HANG_UP = object()


@dataclass
class Raw:
    body: bytes | str = b"{}"
    status: int = 200
    headers: dict = field(default_factory=dict)


class Ask(dict):
    """A request's parameters, wherever they were sent."""

    path = body = headers = None


def refusal(code, message):
    return {"code": code, "msg": message}


def rows_over(count, start=START, span=DAY, prefix="K", **fields):
    return [
        {"code": f"{prefix}{n:04d}", "at": start + span * (2 * n + 1) // (2 * count), "amount": f"{n + 1}.50", **fields}
        for n in range(count)
    ]


def documents_of(rows):
    return [
        {"id": f"D{n}", "ref": row["code"], "at": row["at"], "amount": row.get("amount")} for n, row in enumerate(rows)
    ]


@dataclass
class ListApi:
    rows: list
    total: Callable | None = lambda count: count
    includes: tuple = (True, False)  # whether the filter includes its start, and its end
    zone: ZoneInfo = field(default_factory=lambda: ZoneInfo("Asia/Shanghai"))
    cap: int | None = None
    offsets_by_cap: bool = False
    depth: int | None = None  # rows beyond this are never served
    ignores_page: bool = False
    ignores_times: bool = False
    past_the_end: str = "empty"  # or "last", "first", "null", "404"
    ties: str = "stable"  # or "shuffled", or "by_page": the same for each page, but different between pages
    descending: bool = False
    order: str = "at"  # the field that it sorts by
    hides: Callable = lambda row: False  # dropped from a page after it was cut
    hook: Callable = lambda ask: None
    asked: list = field(default_factory=list)
    rng: random.Random = field(default_factory=lambda: random.Random(1))

    def __call__(self, ask):
        self.asked.append(ask)
        if (reply := self.hook(ask)) is not None:
            return reply
        size = int(ask.get("size", 10**6))
        served = min(size, self.cap or size)
        stride = served if self.offsets_by_cap else size
        offset = 0 if self.ignores_page else int(ask.get("offset") or (int(ask.get("page", 1)) - 1) * stride)
        rows = self.matching(ask, (offset, size))
        if offset and offset >= len(rows):
            if self.past_the_end == "404":
                return Raw('{"detail": "Invalid page."}', 404)
            offset = {"last": max(len(rows) - 1, 0) // stride * stride, "first": 0}.get(self.past_the_end, offset)
        page = [row for row in rows[: self.depth][offset : offset + served] if not self.hides(row)]
        data = {"items": page or (None if self.past_the_end == "null" else [])}
        data["next"] = offset + served if offset + served < len(rows) else None
        return {"code": 0, "data": data | ({"total": self.total(len(rows))} if self.total else {})}

    def matching(self, ask, page=None):
        rows = list(self.rows)
        if "from" in ask and not self.ignores_times:
            low, high = self.instant(ask["from"]) + (not self.includes[0]), self.instant(ask["to"]) + self.includes[1]
            rows = [row for row in rows if low <= row["at"] < high]
        if self.ties != "stable":
            (self.rng if self.ties == "shuffled" else random.Random(str(page))).shuffle(rows)
        return sorted(rows, key=lambda row: row[self.order], reverse=self.descending)

    def instant(self, value):
        if str(value).isdigit():
            return int(value) * (1000 if 0 < int(value) < 10**11 else 1)
        moment = datetime.fromisoformat(value)
        return to_ms(moment if moment.tzinfo else moment.replace(tzinfo=self.zone))


def once_on_page(page, action):
    """A hook that runs `action` the first time that page is asked for."""
    done = []

    def hook(ask):
        if int(ask.get("page", 0)) == page and not done:
            done.append(True)
            return action() if callable(action) else action
        return None

    return hook


def once_on_request(number, action):
    """A hook that runs `action` at that request, whichever page it asks for."""
    requests = itertools.count(1)

    def hook(ask):
        if next(requests) == number:
            return action() if callable(action) else action
        return None

    return hook


def as_raw(reply):
    raw = reply if isinstance(reply, Raw) else Raw(json.dumps(reply, ensure_ascii=False))
    return Raw(raw.body.encode() if isinstance(raw.body, str) else raw.body, raw.status, raw.headers)


@dataclass
class Sent:
    method: str
    address: str
    headers: httpx.Headers
    body: bytes


@dataclass
class Simulated(httpx.AsyncBaseTransport):
    """A transport with no sockets. `respond` takes a `Sent`, and gives a reply or raises `CallFailed`."""

    respond: Callable

    async def handle_async_request(self, request):
        await asyncio.sleep(0)
        raw = as_raw(self.respond(Sent(request.method, str(request.url), request.headers, request.content)))
        return httpx.Response(raw.status, headers=raw.headers, content=raw.body)


class Server:
    def __init__(self, tls=None):
        self.routes = routes = {}
        self.asked = asked = []
        self.now = None  # gives the time for the Date header; without it there is none
        server = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                ask = Ask(parse_qsl(url.query)) | (json.loads(body) if body.startswith("{") else dict(parse_qsl(body)))
                ask = Ask(ask)
                ask.path, ask.body, ask.headers = self.path, body, self.headers
                asked.append(ask)
                reply = routes[url.path](ask) if url.path in routes else Raw("no such path", 404)
                if reply is HANG_UP:
                    self.close_connection = True
                    return
                raw = as_raw(reply)
                self.send_response_only(raw.status)
                if server.now:
                    self.send_header("Date", self.date_time_string(server.now() / 1000))
                for name, value in ({"Content-Length": len(raw.body)} | raw.headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(raw.body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
