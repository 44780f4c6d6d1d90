"""A business with its own truth: sales, and a ledger in which every document knows what it books.

Nothing here knows of qsync's rules. A seed picks the business's habits, and says whether its clerks are careless.
"""

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from email.utils import formatdate
from urllib.parse import urlsplit

from qsync_tui.grammars.times import DAY, HOUR, MINUTE
from tests.support.api import START, ListApi, Raw, refusal

NOW = START + 10 * DAY
# Each habit, and the share of businesses that have it.
HABITS = {
    "fixed prices": 0.35,
    "refunds": 0.25,
    "fees": 0.3,
    "delivery notes": 0.3,
    "parts": 0.2,
    "lists of keys": 0.2,
    "reversals": 0.3,
    "keyless documents": 0.15,
    "update times": 0.3,
    "a lookup": 0.3,
    "short spans": 0.1,
    "a tolerance": 0.3,
    # qsync is meant to ask about these, once.
    "a rolling export": 0.03,
    "refund vouchers": 0.03,
    "payroll": 0.03,
    "no future": 0.03,
}
ASKED_ABOUT = {"a rolling export", "refund vouchers", "payroll", "no future"}
SLIPS = ("by hand", "by hand in parts", "summary", "wrong type", "wrong key", "twice", "reversed and twice", "stray")


@dataclass(eq=False)
class Document:
    fields: dict
    books: dict = field(default_factory=dict)  # by sale, how much of it
    is_stray: bool = False


def money(amount):
    return f"{amount:.2f}"


class Business:
    def __init__(self, rng, clock):
        self.rng, self.clock = rng, clock
        self.habits = {habit for habit, share in HABITS.items() if rng.random() < share}
        self.is_careless = rng.random() < 0.5
        self.sales, self.ledger, self.wrongs = {}, [], []
        self._numbers = iter(range(1, 10**6))
        # A few are older than the history that qsync reads, and one of those only just.
        old = [START - rng.randrange(5 * DAY, 400 * DAY) for _ in range(3)] + [START - MINUTE]
        for sale in map(self.sell, old):
            self.book(sale)
        self.trade(START, NOW - HOUR, rng.randint(15, 45))

    def sell(self, at):
        rng = self.rng
        amount = Decimal(
            rng.choice((990, 990, 1980, 2900)) if "fixed prices" in self.habits else rng.randrange(500, 10**5)
        )
        amount /= -100 if "refunds" in self.habits and rng.random() < 0.1 else 100
        number = next(self._numbers)
        sale = {"code": f"SO{number:04d}", "serial": f"S-{number}", "made": at, "at": at, "amount": money(amount)}
        self.sales[sale["code"]] = sale
        return sale

    @property
    def its_time(self):
        """The ledger's. One that can't be asked about its future takes no entry dated in it either."""
        return self.clock.now() - (3 * MINUTE if "no future" in self.habits else 0)

    def enter(self, ref, at, amount, books=None, type="receipt"):
        fields = {"id": f"V{next(self._numbers)}", "ref": ref, "at": min(at, self.its_time - 1), "type": type}
        self.ledger.append(Document(fields | {"amount": money(amount)}, books or {}))
        return self.ledger[-1]

    def book(self, sale, share=1, **how):
        amount = Decimal(sale["amount"]) * share
        how = {"ref": sale["code"], "at": sale["made"] + 5 * MINUTE} | how
        return self.enter(amount=amount, books={sale["code"]: amount}, **how)

    def trade(self, start, end, count):
        """The sales of that time, most of them booked."""
        rng = self.rng
        waiting = [self.sell(at) for at in sorted(rng.randrange(start, end) for _ in range(count))]
        for sale in waiting:
            self.add_other_papers(sale)
        while waiting:
            roll = rng.random()
            if roll < 0.08:
                waiting.pop(0)
            elif roll < 0.25 and self.is_careless:
                self.slip(rng.choice(SLIPS), waiting)
            else:
                self.book_rightly(waiting)

    def add_other_papers(self, sale):
        rng, amount, at = self.rng, Decimal(sale["amount"]), sale["made"] + MINUTE
        if "fees" in self.habits:
            self.enter(sale["code"], at, amount * Decimal("0.006"), type="fee")
        if "delivery notes" in self.habits and rng.random() < 0.8:
            self.enter(f"CK-{sale['code']}", at + HOUR, 0, type="note")
        if "refund vouchers" in self.habits and rng.random() < 0.1:
            self.enter(sale["code"], at + HOUR, -amount, type="refund")
        if "payroll" in self.habits and rng.random() < 0.5:
            self.enter("", at, Decimal(rng.randrange(10**5, 10**6)) / 100, type="payroll")

    def some_of_one_day(self, waiting, most):
        day = waiting[0]["made"] // DAY
        count = sum(sale["made"] // DAY == day for sale in waiting[:most])
        return [waiting.pop(0) for _ in range(count)]

    def book_together(self, sales, ref):
        books = {sale["code"]: Decimal(sale["amount"]) for sale in sales}
        self.enter(ref, sales[-1]["made"] + 5 * MINUTE, sum(books.values()), books)

    def book_in_parts(self, sale, **how):
        whole = Decimal(sale["amount"])
        first = (whole * Decimal("0.4")).quantize(Decimal("0.01"))
        for part in (first, whole - first):
            self.book(sale, part / whole, **how).books[sale["code"]] = part

    def book_rightly(self, waiting):
        shapes = sorted(self.habits & {"parts", "lists of keys", "reversals", "keyless documents"})
        shape = self.rng.choice(shapes) if shapes and self.rng.random() < 0.25 else None
        if shape == "lists of keys":
            sales = self.some_of_one_day(waiting, 3)
            return self.book_together(sales, ",".join(sale["code"] for sale in sales))
        sale = waiting.pop(0)
        if shape == "parts":
            return self.book_in_parts(sale)
        if shape == "reversals":
            self.book(sale)
            self.book(sale, -1, at=sale["made"] + 6 * MINUTE)
        return self.book(sale, at=sale["made"] + 7 * MINUTE, **({"ref": ""} if shape == "keyless documents" else {}))

    def slip(self, kind, waiting):
        rng = self.rng
        if kind == "summary":
            return self.book_together(self.some_of_one_day(waiting, 20), rng.choice(("", "HZ-A")))
        if kind == "stray":
            self.enter(
                "备用金", waiting[0]["made"], Decimal(rng.randrange(10**4)) / 100 + Decimal("0.01")
            ).is_stray = True
            return None
        sale = waiting.pop(0)
        near = sale["made"] + rng.randrange(-2 * DAY, 2 * DAY)
        if kind == "by hand":
            self.book(sale, ref=rng.choice(("", "手工")), at=near)
        elif kind == "by hand in parts":
            self.book_in_parts(sale, ref="", at=near)
        elif kind == "wrong type":
            self.book(sale, type="fee" if "fees" in self.habits else "receipt", ref=rng.choice((sale["code"], "")))
        elif kind == "wrong key":
            self.book(sale, ref=f"补 {sale['code'].lower()}", at=sale["made"] - rng.randrange(60 * DAY))
        else:
            for minutes, share in enumerate((1, 1) if kind == "twice" else (1, -1, 1, 1)):
                self.book(sale, share, at=sale["made"] + minutes * MINUTE)
        return None

    def touch(self):
        """Orders are shipped, which moves them in a listing by update time, however old they are."""
        for sale in self.rng.sample(sorted(self.sales.values(), key=lambda sale: sale["made"])[:8], 3):
            sale["shipped"] = True
            if "update times" in self.habits and "a rolling export" not in self.habits:
                sale["at"] = self.clock.now() - HOUR

    def export(self, path):
        rows = (sale for sale in self.sales.values() if sale["at"] >= self.clock.now() - 10 * DAY)
        path.write_text("".join(json.dumps(sale) + "\n" for sale in rows))
        os.utime(path, (self.clock.now() / 1000,) * 2)

    def respond(self, sent):
        ask, path = json.loads(sent.body), urlsplit(sent.address).path
        reply = self.answer(path, ask)
        return Raw(json.dumps(reply), headers={"Date": formatdate(self.its_time / 1000, usegmt=True)})

    def answer(self, path, ask):
        documents = [document.fields for document in self.ledger]
        if path == "/flows":
            return ListApi(list(self.sales.values()))(ask)
        if path == "/one":
            return {"code": 0, "data": {"items": [it for it in documents if ask["ref"].lower() in it["ref"].lower()]}}
        if path == "/save":
            if self.booked[ask["ref"]]:
                self.wrongs.append(f"{ask['ref']} booked twice")
            self.book(self.sales[ask["ref"]], at=self.its_time - MINUTE)
            return {"code": 0}
        if "no future" in self.habits and ask["to"] > self.its_time:
            return refusal(9, "结束时间不能大于当前时间")
        if "short spans" in self.habits and ask["to"] - ask["from"] > 366 * DAY:
            return refusal(8, "a year at most")
        return ListApi(documents)(ask)

    @property
    def booked(self):
        totals = Counter()
        for document in self.ledger:
            totals.update(document.books)
        return totals

    @property
    def missing(self):
        booked = self.booked
        return {code for code in self.sales if not booked[code]}

    @property
    def distance(self):
        """How far the books are from the sales."""
        booked = self.booked
        return sum(abs(booked[code] - Decimal(sale["amount"])) for code, sale in self.sales.items())
