"""A retailer's month end: the tills' receipts against the ledger's vouchers, with a backlog that needs filters.

Some vouchers are right in another shape: split, merged, or with no key. The settings match those, and leave the errors.
"""

import random
from collections.abc import Iterator, Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.funds import Lister, ok
from qsync_tui.demo.system import ZONE, Reply, Request, Row, System
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND, midnight, show_time

DAYS = 30
NEW_CHANNEL = "数字人民币"
NEW_CHANNEL_RECEIPTS = 24
LARGEST_MISSING = "86400.00"
ROUNDED = {"S002": 310, "S007": 140, "S014": 365, "S019": 85}  # the ledger books these in whole yuan
_CHANNELS = {"微信": "WECHAT", "支付宝": "ALIPAY", "银行卡": "CARD", "现金": "CASH"}
_STORES = [f"S{number:03d}" for number in range(1, 25)]
_IN_HONG_KONG = ("S023", "S024")
_PAYERS = ("散客", "华联商贸", "恒达物流", "锦江餐饮", "云帆科技", "启明文具", "会员储值")


class Tills(Lister):
    def answer(self, request: Request) -> Reply:
        return self.listing(request.json)


class Vouchers(Lister):
    def answer(self, request: Request) -> Reply:
        if request.path == "/vouchers/save":
            return ok(id=self.write(self.clock.now(), request.json | {"maker": "qsync"})["id"])
        return self.listing(request.json)

    def write(self, time: int, fields: Row) -> Row:
        return self.book.add(time, {"id": f"PZ{100001 + len(self.book.entries)}", "bookedAt": time} | fields).row


class MonthEnd:
    """The thirty days up to last night."""

    def __init__(self, clock: Clock, seed: int = 11) -> None:
        self.tills = Tills(clock)
        self.vouchers = Vouchers(clock)
        self.random = random.Random(seed)
        self.start = midnight(clock.now(), ZONE) - DAYS * DAY
        self._numbers = iter(self.random.sample(range(10_000, 99_999), 10_000))
        self._amounts: set[int] = set()

    @property
    def systems(self) -> dict[str, System]:
        return {"tills": self.tills, "general_ledger": self.vouchers}

    def populate(self, plain_receipts: int = 3600) -> None:
        for receipt in self._receipts(plain_receipts):
            self._book(receipt)
        self._book_in_other_shapes()
        self._leave_unbooked()
        self._book_wrongly()

    def _receipts(self, count: int, at: int | None = None, **fields: Any) -> Iterator[Row]:
        """Spread over the opening hours of the month, or one every few minutes from `at`."""
        pick = self.random
        for index in range(count):
            any_time = self.start + pick.randrange(DAYS) * DAY + pick.randrange(9 * HOUR, 21 * HOUR)
            time = at + index * 7 * MINUTE if at else any_time
            store = fields.get("store") or pick.choice(_STORES)
            receipt: Row = {"receiptNo": f"SK000{next(self._numbers)}", "paidAt": time, "amount": self._amount()}
            receipt |= {"currency": "HKD" if store in _IN_HONG_KONG else "CNY", "store": store}
            receipt |= {"channel": pick.choice(list(_CHANNELS)), "payer": pick.choice(_PAYERS), **fields}
            yield self.tills.book.add(time, receipt).row

    def _amount(self) -> str:
        """Each differs, and none is round, so that no look-alike or exact rounding comes about by chance."""
        while (fen := int(self.random.lognormvariate(11.2, 1.1)) + 1000) in self._amounts or fen % 10 == 0:
            pass
        self._amounts.add(fen)
        return f"{fen // 100}.{fen % 100:02d}"

    def _book(self, receipt: Row, at: int | None = None, **fields: Any) -> None:
        voucher = {"sourceNo": receipt["receiptNo"], "total": receipt["amount"], "currency": receipt["currency"]}
        voucher |= {"store": receipt["store"], "channel": _CHANNELS[receipt["channel"]], "maker": "sync"}
        self.vouchers.write(at or receipt["paidAt"] + self.random.randint(1, 20) * MINUTE, voucher | fields)

    def _book_in_other_shapes(self) -> None:
        for receipt in self._receipts(60):
            deposit = (Decimal(receipt["amount"]) * Decimal("0.3")).quantize(Decimal("1.00"))
            self._book(receipt, total=str(deposit))
            self._book(receipt, total=str(Decimal(receipt["amount"]) - deposit))
        for day in range(DAYS):
            receipts = list(self._receipts(3, self.start + day * DAY + 20 * HOUR, store="S005", channel="现金"))
            total = sum(Decimal(each["amount"]) for each in receipts)
            self._book(receipts[-1], sourceNo=",".join(each["receiptNo"] for each in receipts), total=str(total))
        for receipt in self._receipts(80):
            self._book(receipt, sourceNo="", maker="王会计")

    def _leave_unbooked(self) -> None:
        went_live = self.start + 26 * DAY + 10 * HOUR
        receipts = list(self._receipts(NEW_CHANNEL_RECEIPTS, went_live, channel=NEW_CHANNEL, store="S018"))
        receipts[5] |= {"amount": LARGEST_MISSING, "payer": "恒达物流"}
        list(self._receipts(31, self.start + 11 * DAY + 13 * HOUR, store="S021"))  # its link was down that afternoon
        list(self._receipts(3, self.start + 17 * DAY + 15 * HOUR, store="S023"))
        # Two receipts that look alike, and one voucher with no key: no rule can say whose it is.
        twins = list(self._receipts(2, self.start + 20 * DAY + 11 * HOUR, store="S009", amount="5000.00"))
        # A person can tell the two apart by their channels.
        twins[0]["channel"] = "微信"
        twins[1]["channel"] = "银行卡"
        self._book(twins[1], sourceNo="", maker="王会计")

    def _book_wrongly(self) -> None:
        for store, count in ROUNDED.items():
            for receipt in self._receipts(count, store=store):
                self._book(receipt, total=str(Decimal(receipt["amount"]).quantize(Decimal(1), ROUND_HALF_UP)))
        replay = self.start + 23 * DAY + 22 * HOUR
        for index, receipt in enumerate(self._receipts(26, replay - 6 * HOUR, store="S011")):
            self._book(receipt)
            self._book(receipt, replay + index * SECOND, maker="retry-job")
        for receipt in self._receipts(4, store="S016"):
            self._book(receipt, total=f"-{receipt['amount']}", maker="李会计")
        for receipt in self._receipts(3, store="S003"):
            self._book(receipt, total=f"{Decimal(receipt['amount']) * 10:.2f}", maker="李会计")
        for receipt in self._receipts(9):
            self._book(receipt, total=str(Decimal(receipt["amount"]) - self.random.randint(12, 90)))
        for receipt in self._receipts(2, store="S024"):
            self._book(receipt, currency="CNY")
        for receipt in self._receipts(5, store="S012"):
            self._book(receipt, sourceNo=receipt["receiptNo"].lower())
        for number, receipt in enumerate(self._receipts(6, store="S020"), 1):
            self._book(receipt)
            self._book(receipt, sourceNo=f"TZ-{number:03d}", total=self._amount(), maker="李会计")

    def config(self, urls: Mapping[str, str]) -> dict[str, dict[str, Any]]:
        """The sections that it adds to a config."""
        paged = {"startdate": "{{LAST_SYNC_TIME|ms}}", "enddate": "{{CURRENT_TIME|ms}}"}
        paged |= {"page": "{{PAGE}}", "limit": "{{PAGE_SIZE}}"}

        def strategy(connection: str, path: str, key: str, time: str) -> dict[str, Any]:
            return {
                "connection": connection,
                "request": {"method": "POST", "path": path, "json": dict(paged)},
                "response": {"rows": "data.list", "total": "data.total"},
                "paging": {"size": 500},
                "key": key,
                "time": time,
                "window": {"start": show_time(self.start, ZONE), "step": "6d"},
            }

        voucher = {"sourceNo": "{{receiptNo}}", "total": "{{amount}}", "currency": "{{currency}}", "store": "{{store}}"}
        voucher |= {"channel": "{{channel|mapped('pay_channel')}}"}
        target = {"strategy": "vouchers", "key": "sourceNo", "amount": "total", "currency": "currency"}
        return {
            "connections": {name: {"url": urls[name], "rate_limit": "40/s"} for name in self.systems},
            "strategies": {
                "receipts": strategy("tills", "/receipts", "receiptNo", "paidAt"),
                "vouchers": strategy("general_ledger", "/vouchers", "id", "bookedAt") | {"time_is_stamp": True},
            },
            "mappings": {"pay_channel": dict(_CHANNELS)},
            "reconciliations": {
                "month_end": {
                    "source": {"strategy": "receipts", "key": "receiptNo", "amount": "amount", "currency": "currency"},
                    "target": target | {"key_separator": ","},
                    "totals_by": ["store"],
                    "many": "target",
                    "match": [{"same": ["store"], "within": "2d"}],
                }
            },
            "deliveries": {
                "book_receipts": {
                    "reconciliation": "month_end",
                    "connection": "general_ledger",
                    "request": {"method": "POST", "path": "/vouchers/save", "json": voucher},
                }
            },
        }
