"""What every simulated system is made of: rows that appear over time, sessions, and a way to be served."""

import json
import secrets
import string
import threading
import time
from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from operator import attrgetter
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

from qsync_tui.basics.clock import Clock
from qsync_tui.grammars.spans import FOREVER

ZONE = ZoneInfo("Asia/Shanghai")
Row = dict[str, Any]
Reply = tuple[int, bytes]
_BY_TIME = attrgetter("time")


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str]  # with lower-case names
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self) -> Any:
        return json.loads(self.body)


def reply(body: object, status: int = 200) -> Reply:
    return status, json.dumps(body, ensure_ascii=False).encode()


def escaped(text: str, kept: str) -> str:
    """Percent-encoded, but for letters, digits and `kept`."""
    safe = (string.ascii_letters + string.digits + kept).encode()
    return "".join(chr(byte) if byte in safe else f"%{byte:02X}" for byte in text.encode())


def local_text(instant: int) -> str:
    return f"{datetime.fromtimestamp(instant // 1000, ZONE):%Y-%m-%d %H:%M:%S}"


def instant_of(text: str) -> int:
    return int(datetime.fromisoformat(text).replace(tzinfo=ZONE).timestamp()) * 1000


def page_of(rows: Sequence[Row], page: object, size: int, most: int = FOREVER) -> list[Row]:
    """Over `most`, the page is cut silently and still counted by the size asked for."""
    start = (int(str(page)) - 1) * size
    return list(rows[start : start + min(size, most)])


@dataclass
class Entry:
    time: int
    row: Row
    appears: int
    disappears: int = FOREVER


class Book:
    """Rows in the order of the time that they are filtered by."""

    def __init__(self, clock: Clock) -> None:
        self.entries: list[Entry] = []
        self._clock = clock

    def add(self, time: int, row: Row, appears: int | None = None) -> Entry:
        insort(self.entries, entry := Entry(time, row, time if appears is None else appears), key=_BY_TIME)
        return entry

    def between(self, first: int = 0, last: int = FOREVER) -> list[Row]:
        """Both ends are included, as with most vendors."""
        now = self._clock.now()
        entries = self.entries
        inside = entries[bisect_left(entries, first, key=_BY_TIME) : bisect_right(entries, last, key=_BY_TIME)]
        return [entry.row for entry in inside if entry.appears <= now < entry.disappears]


class System:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.book = Book(clock)
        self.down = False
        self.throttle_next = 0  # how many of the coming calls to turn away, whatever their rate
        self.throttled = 0
        self.logins = 0
        self.calls: deque[int] = deque(maxlen=1000)
        self.tokens: dict[str, int] = {}  # each with its expiry
        self.in_flight = 0
        self._lock = threading.Lock()

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def handle(self, request: Request, latency: float = 0) -> Reply:
        with self._lock:
            self.in_flight += 1
        if latency:
            time.sleep(latency)
        with self._lock:
            try:
                return (503, b"Service Unavailable") if self.down else self.answer(request)
            except (KeyError, ValueError) as error:
                return reply({"message": f"参数错误: {error}"}, 400)
            finally:
                self.in_flight -= 1

    def over(self, calls: int, interval: int) -> bool:
        """Whether one more call now would be more than `calls` in `interval`."""
        refused = self.throttle_next > 0 or (
            len(self.calls) >= calls and self.calls[-calls] > self.clock.now() - interval
        )
        self.throttle_next = max(self.throttle_next - 1, 0)
        self.throttled += refused
        return refused

    def count_call(self) -> None:
        self.calls.append(self.clock.now())

    def new_token(self, lasts: int) -> str:
        self.logins += 1
        self.tokens[token := secrets.token_hex(16)] = self.clock.now() + lasts
        return token

    def is_valid(self, token: str | None) -> bool:
        return self.clock.now() < self.tokens.get(token or "", 0)


@contextmanager
def served(handle: Callable[[Request], Reply]) -> Iterator[str]:
    """Serves on a free loopback port, and yields its address."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, content = handle(Request(self.command, self.path, headers, body))
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        def handle_error(self, *_: Any) -> None:
            """A cancelled pull hangs up; the default would print that over the screen."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
