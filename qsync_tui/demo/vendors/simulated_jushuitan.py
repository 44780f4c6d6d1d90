"""Jushuitan: two rate limits, a week at a time, and a token that can be refreshed only in its last 12 hours."""

import hashlib
import json
from math import ceil

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.system import Reply, Request, System, instant_of, page_of, reply
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.grammars.times import DAY, HOUR, MINUTE, SECOND

_LIFE = 30 * DAY


class Jushuitan(System):
    hands_tokens = False  # such an app can't fetch its own
    barred: int | None = None  # 110 for this address, 190 for this API

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.refreshes: list[bool] = []  # whether each was taken
        self._refreshed_by: dict[str, str] = {}

    def answer(self, request: Request) -> Reply:
        form = request.form
        sign = form.pop("sign")
        text = CREDENTIALS["JUSHUITAN_SECRET"] + "".join(f"{name}{value}" for name, value in sorted(form.items()))
        if form["app_key"] != CREDENTIALS["JUSHUITAN_KEY"] or sign != hashlib.md5(text.encode()).hexdigest():
            return reply({"code": 120, "msg": "签名错误"})
        if abs(int(form["timestamp"]) * SECOND - self.clock.now()) > 10 * MINUTE or form["charset"] != "utf-8":
            return reply({"code": 180, "msg": "时间戳无效"})
        return self._answer_signed(request.path, form)

    def _answer_signed(self, path: str, form: dict[str, str]) -> Reply:
        if path == "/openWeb/auth/getInitToken":
            allowed = not self.hands_tokens and (form["grant_type"], len(form["code"])) == ("authorization_code", 6)
            return reply({"code": 0, "data": self.grant()} if allowed else {"code": 140, "msg": "应用类型不支持"})
        if path == "/openWeb/auth/refreshToken":
            return self._refresh(form)
        if not self.is_valid(form["access_token"]):
            return reply({"code": 100, "msg": "access_token 已过期"})
        return self._refusal() or self._skus(form)

    def grant(self) -> dict[str, str | int]:
        token = self.new_token(_LIFE)
        self._refreshed_by[refresh_token := token[::-1]] = token
        return {"access_token": token, "refresh_token": refresh_token, "expires_in": _LIFE // SECOND}

    def _refresh(self, form: dict[str, str]) -> Reply:
        token = self._refreshed_by.get(form["refresh_token"], "")
        left = self.tokens.get(token, 0) - self.clock.now()
        self.refreshes.append(0 < left <= 12 * HOUR and (form["grant_type"], form["scope"]) == ("refresh_token", "all"))
        if not self.refreshes[-1]:
            return reply({"code": 140, "msg": "当前不可刷新"})
        del self.tokens[token]
        return reply({"code": 0, "data": self.grant()})

    def _refusal(self) -> Reply | None:
        if self.barred:
            return reply({"code": self.barred, "msg": "验证失败"})
        for code, calls, interval in ((199, 5, SECOND), (200, 100, MINUTE)):
            if self.over(calls, interval):
                return reply({"code": code, "msg": "调用太频繁，请稍后再试"})
        self.count_call()
        return None

    def _skus(self, form: dict[str, str]) -> Reply:
        biz = json.loads(form["biz"])
        first = instant_of(biz["modified_begin"])
        last = instant_of(biz["modified_end"])
        size = biz["page_size"]
        if last - first > 7 * DAY or size > 100 or form["version"] != "2":
            return reply({"code": 170, "msg": "时间间隔不能超过七天，每页不能超过100条"})
        rows = self.book.between(first, last)
        counts = {"data_count": len(rows), "page_count": ceil(len(rows) / size)}
        more = biz["page_index"] * size < len(rows)
        return reply({"code": 0, "data": {"datas": page_of(rows, biz["page_index"], size), **counts, "has_next": more}})
