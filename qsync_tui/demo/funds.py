"""The three plain REST systems: the fund source, the workflow that it feeds, and the settlement ledger."""

import json
import math
import time
from decimal import Decimal

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.system import Reply, Request, Row, System, page_of, reply
from qsync_tui.demo.vendors import CREDENTIALS


def ok(**data: object) -> Reply:
    return reply({"code": 0, "msg": "ok", "data": data})


class Lister(System):
    """Lists by milliseconds. It can lose some rows, while still counting them, until their window is read again."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.lost: list[Row] = []
        self._first_asked: tuple[int, int] | None = None
        self._last_page = 1
        self._last_asked = math.inf  # in real seconds: a simulated clock leaps whenever any job waits

    def listing(self, ask: Row) -> Reply:
        span = int(ask["startdate"]), int(ask["enddate"])
        rows = self.book.between(*span)
        if self.lost and self.lost[0] in rows:
            self._note_attempt(span, ask["page"])
            self._last_page = ask["page"]
        reachable = [row for row in rows if row not in self.lost] if self.lost else rows
        return ok(total=len(rows), list=page_of(reachable, ask["page"], ask["limit"]))

    def _note_attempt(self, span: tuple[int, int], page: int) -> None:
        """The lost rows stay hidden from the first pull, and come back when the operator asks again."""
        if page > 1:
            # A walk asks for one such page. Two in a row show that it has given way to numbered pages.
            self._first_asked = self._first_asked or (span if self._last_page > 1 else None)
        elif self._first_asked:
            # Healing asks at once, for ever narrower ranges. A rerun asks for as much again, and a recheck asks later.
            as_much = span[1] - span[0] >= self._first_asked[1] - self._first_asked[0]
            if as_much or time.monotonic() > self._last_asked + 15:
                self.lost = []
            self._last_asked = time.monotonic()


class Finance(Lister):
    def answer(self, request: Request) -> Reply:
        if request.headers.get("authorization") != f"Bearer {CREDENTIALS['FINANCE_TOKEN']}":
            return reply({"code": 401, "msg": "未授权"}, 401)
        if code := request.json.get("fundCode"):
            return ok(list=[row for row in self.book.between() if row["fundCode"] == code])
        return self.listing(request.json)


class Workflow(Lister):
    """Like the worst real targets, it makes a new document for every request to save one."""

    def answer(self, request: Request) -> Reply:
        if request.headers.get("x-api-key") != CREDENTIALS["WORKFLOW_KEY"]:
            return reply({"code": 401, "msg": "未授权"}, 401)
        ask = request.json
        if request.path == "/fund/documents":
            return self.listing(ask)
        if request.path == "/fund/save":
            if Decimal(json.loads(ask["formData"])["amount"]) <= 0:
                return reply({"code": 4102, "msg": "金额必须大于零"})
            return ok(id=self.write(self.clock.now(), ask["biReferenceId"], ask["formData"], 0)["id"])
        for document in self.book.between():
            if request.path == "/fund/lines" and document["biReferenceId"] == ask["biReferenceId"]:
                document["lineCount"] += len(ask["lines"])
            if request.path == "/fund/void" and document["id"] in ask["ids"]:
                document["status"] = "voided"
        return ok()

    def write(self, time: int, reference: str, form: str, lines: int, creator: str = "qsync") -> Row:
        document = {"id": f"LC{100001 + len(self.book.entries)}", "biReferenceId": reference, "createTime": time}
        document |= {"status": "approved", "creator": creator, "formData": form, "lineCount": lines}
        return self.book.add(time, document).row


class Settlement(System):
    def answer(self, request: Request) -> Reply:
        if request.headers.get("authorization") != f"Bearer {CREDENTIALS['SETTLEMENT_TOKEN']}":
            return reply({"code": 401, "msg": "未授权"}, 401)
        ask = request.json
        if ask["size"] > 1000 or not isinstance(ask["settlementDate"], int):
            return reply({"code": 500, "msg": "查询超时"})
        filters = [name for name in ("settlementDate", "companyName", "channelCode") if name in ask]
        rows = [row for row in self.book.between() if all(row[name] == ask[name] for name in filters)]
        return ok(total=len(rows), records=page_of(rows, ask["page"], ask["size"]))
