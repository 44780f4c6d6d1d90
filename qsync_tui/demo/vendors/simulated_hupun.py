"""Hupun: no total, a silent cap, and pages that overlap."""

import hashlib

from qsync_tui.demo.system import Reply, Request, System, escaped, instant_of, reply
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.grammars.times import DAY, MINUTE, SECOND


class Hupun(System):
    # The SDKs disagree on both, so a server may be either way.
    timestamp_unit = 1
    filters_by_ms = False

    def answer(self, request: Request) -> Reply:
        form = request.form
        secret = CREDENTIALS["HUPUN_SECRET"]
        sign = form.pop("_sign")
        text = "&".join(f"{name}={escaped(value, '*-_. ').replace(' ', '+')}" for name, value in sorted(form.items()))
        expected = hashlib.md5((secret + text + secret).encode()).hexdigest()
        if (form["_app"], sign) != (CREDENTIALS["HUPUN_KEY"], expected):
            return reply({"code": 1001, "message": "签名错误"})
        if abs(int(form["_t"]) * self.timestamp_unit - self.clock.now()) > 10 * MINUTE:
            return reply({"code": 1002, "message": "时间戳无效"})
        if self.over(10, SECOND):
            return reply({"code": 801, "message": "调用过于频繁，限制调用 1 秒"})
        self.count_call()
        return self._orders(form)

    def _orders(self, form: dict[str, str]) -> Reply:
        if "bill_code" in form:
            rows = [row for row in self.book.between() if row["bill_code"] == form["bill_code"]]
        elif self.filters_by_ms != form["create_time"].isdecimal():
            rows = []
        else:
            first, last = map(int if self.filters_by_ms else instant_of, (form["create_time"], form["create_end_time"]))
            if first < self.clock.now() - 90 * DAY:
                return reply({"code": 1500, "message": "只能查询近3个月的单据"})
            rows = self.book.between(first, last)
        page = int(form["page"])
        size = int(form["limit"])
        start = max((page - 1) * size - 1, 0)  # each later page begins with the last order of the one before
        served = rows[start : start + min(size, 200)]
        return reply({"code": 0, "message": "success"} | ({"data": served} if served else {}))
