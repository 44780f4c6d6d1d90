"""`qsync sample api`: a shop, and an ERP that should have a voucher for each of its orders, both on loopback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.system import ZONE, Reply, Request, Row, System, instant_of, local_text, page_of, reply, served
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, midnight

_DAYS = 3
_ORDERS_A_DAY = 120
_NEVER_BOOKED = ("SO10057", "SO10290")
_DELIVERY = """\
deliveries:
  book_orders:
    reconciliation: sales
    connection: vouchers
    request:
      method: POST
      path: /vouchers/save
      json: {ref: "{{orderNo}}", total: "{{amount}}", shop: "{{store}}"}
"""


class _Lister(System):
    """Lists its rows by time, in pages."""

    def __init__(self, clock: Clock, token: str) -> None:
        super().__init__(clock)
        self.token = token
        self.busy_day: int | None = None  # the first request for just that day is turned away

    def answer(self, request: Request) -> Reply:
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return reply({"code": 401, "msg": "wrong token"}, 401)
        if request.path == "/vouchers/save":
            return reply({"code": 0, "msg": "ok", "data": self.save(self.clock.now(), request.json)})
        ask = request.query
        first = instant_of(ask["from"])
        last = instant_of(ask["to"])
        if self.busy_day and abs(first - self.busy_day) < MINUTE:
            self.busy_day = None
            return reply({"code": 5003, "msg": "system busy"})
        rows = self.book.between(first, last)
        page = page_of(rows, ask["page"], int(ask["size"]))
        return reply({"code": 0, "msg": "ok", "data": {"total": len(rows), "list": page}})

    def save(self, time: int, fields: Row) -> Row:
        """Makes a new voucher at every call, as a target with no unique key does."""
        voucher = {"id": f"V{5001 + len(self.book.entries)}", **fields, "bookedAt": local_text(time)}
        return self.book.add(time // 1000 * 1000, voucher).row


def _populate(shop: _Lister, erp: _Lister, start: int) -> None:
    for number in range(_DAYS * _ORDERS_A_DAY):
        day, place = divmod(number, _ORDERS_A_DAY)
        time = start + day * DAY + 9 * HOUR + place * 5 * MINUTE
        key = f"SO{10001 + number}"
        store = f"S0{number * 7 % 4 + 1}"
        amount = f"{50 + number * 7919 % 1900}.{number * 37 % 100:02}"
        shop.book.add(time, {"orderNo": key, "amount": amount, "store": store, "paidAt": local_text(time)})
        if key not in _NEVER_BOOKED:
            erp.save(time + (2 + number % 3) * MINUTE, {"ref": key, "total": amount, "shop": store})
    erp.save(start + 22 * HOUR, {"ref": "TEST-1", "total": "0.01", "shop": "S01"})
    erp.busy_day = start + DAY


def _curl_command(address: str, token: str, start: int) -> str:
    query = urlencode({"from": local_text(start), "to": local_text(start + DAY), "page": 1, "size": 20}, safe=":")
    return f"curl '{address}?{query}' \\\n  -H 'Authorization: Bearer {token}'\n"


@contextmanager
def serving_apis(folder: Path) -> Iterator[list[str]]:
    """Writes the requests that an operator would have in hand, and yields the names of those files."""
    clock = Clock()
    start = midnight(clock.now(), ZONE) - _DAYS * DAY
    shop = _Lister(clock, "sample-shop-token")
    erp = _Lister(clock, "sample-erp-token")
    _populate(shop, erp, start)
    with served(shop.handle) as shop_url, served(erp.handle) as erp_url:
        files = {
            "orders.curl": _curl_command(f"{shop_url}/orders", shop.token, start),
            "vouchers.curl": _curl_command(f"{erp_url}/vouchers", erp.token, start),
            "delivery.yaml": _DELIVERY,
        }
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
        yield list(files)
