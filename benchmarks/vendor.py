"""A faultless API that costs little: `python -m benchmarks.vendor ROWS LATENCY_MS` prints its address and serves.

`/flows` lists ROWS fund flows of about 330 bytes over 30 days, and goes on at the same pace after them. `/docs` lists
the target's documents: of every 1,000 flows one is missing, one is there twice and one has another amount, and every
tenth has another store. `/orders` lists the flows with their times as text and their amounts as bare decimals.
"""

import json
import sys
import time
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

START = int(datetime.fromisoformat("2026-03-02T00:00+08:00").timestamp() * 1000)
END = START + 30 * 86_400_000

_ZONE = timezone(timedelta(hours=8))
_TYPES = [name.encode() for name in ("收款", "付款", "转账")]
_REST = (
    '"transTime": %d, "transTypeName": "%b", "amount": "%d.%02d", "storeCode": "S%03d", "billNo": "SK20260302000001", '
    '"handlerEntityName": "宁波样例商贸有限公司", "accountName": "一般户", "currency": "CNY", "status": 2, '
    '"operator": "system", "remark": "门店日结，本月货款"}'
).encode()
_FLOW = b'{"listId": %d, "fundCode": "F%012d", ' + _REST
_ORDER = _FLOW.replace(b'Time": %d', b'Time": "%b"').replace(b'"%d.%02d"', b"%d.%02d")
_DOCUMENT = b'{"id": "D%d", "biReferenceId": "F%012d", ' + _REST


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    rows, latency = 0, 0.0

    def do_POST(self) -> None:
        ask = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        low, high = (max(-((START - int(ask[edge])) * self.rows // (END - START)), 0) for edge in ("from", "to"))
        first = low + (int(ask["page"]) - 1) * int(ask["size"])
        page = _page(self.path, range(first, min(first + int(ask["size"]), high)))
        body = b'{"code": 0, "data": {"total": %d, "list": [%b]}}' % (high - low, page)
        time.sleep(self.latency)
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        self.wfile.write(head + body)


@lru_cache(maxsize=8192)  # the server shares the machine with what is being timed
def _page(path: str, numbers: range) -> bytes:
    return b",".join(map({"/flows": _flow, "/docs": _document, "/orders": _order}[path], numbers))


def _flow(n: int) -> bytes:
    return _FLOW % (n, n, START + (END - START) * n // Handler.rows, _TYPES[n % 3], n % 997, n % 100, 17)


def _order(n: int) -> bytes:
    at = datetime.fromtimestamp((START + (END - START) * n // Handler.rows) // 1000, _ZONE)
    return _ORDER % (n, n, f"{at:%Y-%m-%d %H:%M:%S}".encode(), _TYPES[n % 3], n % 997, n % 100, 17)


def _document(n: int) -> bytes:
    flow = n + (n % 1000 == 0)
    amount, store = flow % 997 + (n % 1000 == 2), 17 + (n % 10 == 5)
    return _DOCUMENT % (n, flow, START + (END - START) * n // Handler.rows, _TYPES[flow % 3], amount, flow % 100, store)


if __name__ == "__main__":
    Handler.rows, Handler.latency = int(sys.argv[1]), int(sys.argv[2]) / 1000
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
