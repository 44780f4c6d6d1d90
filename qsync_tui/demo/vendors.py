"""The five named vendors, simulated. Each checks signatures with its own code, never the connector's."""

import base64
import hashlib
import hmac
import json
import string
from math import ceil

from qsync_tui.clock import Clock
from qsync_tui.demo.system import Book, Reply, Request, System, instant_of, page_of, reply
from qsync_tui.spans import FOREVER
from qsync_tui.times import DAY, HOUR, MINUTE, SECOND

CREDENTIALS = {
    name: f"demo-{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    for name in (
        *("HUPUN_KEY", "HUPUN_SECRET", "JUSHUITAN_KEY", "JUSHUITAN_SECRET", "OKKI_CLIENT_ID", "OKKI_CLIENT_SECRET"),
        *("KINGDEE_CLIENT_ID", "KINGDEE_CLIENT_SECRET", "KINGDEE_INSTANCE", "ZHIBANG_USER", "ZHIBANG_PASSWORD"),
        *("FINANCE_TOKEN", "WORKFLOW_KEY", "SETTLEMENT_TOKEN"),
    )
}


def _escaped(text: str, kept: str) -> str:
    safe = (string.ascii_letters + string.digits + kept).encode()
    return "".join(chr(byte) if byte in safe else f"%{byte:02X}" for byte in text.encode())


class Hupun(System):
    def answer(self, request: Request) -> Reply:
        form, secret = request.form, CREDENTIALS["HUPUN_SECRET"]
        sign = form.pop("_sign")
        text = "&".join(f"{name}={_escaped(value, '*-_. ').replace(' ', '+')}" for name, value in sorted(form.items()))
        if (
            form["_app"] != CREDENTIALS["HUPUN_KEY"]
            or sign != hashlib.md5((secret + text + secret).encode()).hexdigest()
        ):
            return reply({"code": 1001, "message": "签名错误"})
        if self.over(10, SECOND):
            return reply({"code": 801, "message": "调用过于频繁，限制调用 1 秒"})
        self.count_call()
        if instant_of(form["create_time"]) < self.clock.now() - 90 * DAY:
            return reply({"code": 1500, "message": "只能查询近3个月的单据"})
        rows = self.book.between(instant_of(form["create_time"]), instant_of(form["create_end_time"]))
        page, size = int(form["page"]), int(form["limit"])
        start = max((page - 1) * size - 1, 0)  # each later page begins with the last order of the one before
        served = rows[start : start + min(size, 200)]
        return reply({"code": 0, "message": "success"} | ({"data": served} if served else {}))


class Jushuitan(System):
    def answer(self, request: Request) -> Reply:
        form = request.form
        sign = form.pop("sign")
        text = CREDENTIALS["JUSHUITAN_SECRET"] + "".join(f"{name}{value}" for name, value in sorted(form.items()))
        if form["app_key"] != CREDENTIALS["JUSHUITAN_KEY"] or sign != hashlib.md5(text.encode()).hexdigest():
            return reply({"code": 120, "msg": "签名错误"})
        if abs(int(form["timestamp"]) * SECOND - self.clock.now()) > 10 * MINUTE:
            return reply({"code": 180, "msg": "时间戳无效"})
        if request.path.startswith("/openWeb/auth/"):
            if (
                request.path.endswith("refreshToken")
                and form["refresh_token"] != "refresh-" + CREDENTIALS["JUSHUITAN_KEY"]
            ):
                return reply({"code": 140, "msg": "refresh_token 无效"})
            token = {"access_token": self.new_token(7 * DAY), "refresh_token": "refresh-" + form["app_key"]}
            return reply({"code": 0, "data": token | {"expires_in": 7 * DAY // SECOND}})
        if not self.is_valid(form["access_token"]):
            return reply({"code": 100, "msg": "access_token 已过期"})
        for code, calls, interval in ((199, 5, SECOND), (200, 100, MINUTE)):
            if self.over(calls, interval):
                return reply({"code": code, "msg": "调用太频繁，请稍后再试"})
        self.count_call()
        biz = json.loads(form["biz"])
        first, last, size = instant_of(biz["modified_begin"]), instant_of(biz["modified_end"]), biz["page_size"]
        if last - first > 7 * DAY or size > 100:
            return reply({"code": 170, "msg": "时间间隔不能超过七天，每页不能超过100条"})
        rows = self.book.between(first, last)
        counts = {"data_count": len(rows), "page_count": ceil(len(rows) / size)}
        more = biz["page_index"] * size < len(rows)
        return reply({"code": 0, "data": {"datas": page_of(rows, biz["page_index"], size), **counts, "has_next": more}})


class Kingdee(System):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._login_times: list[int] = []

    @staticmethod
    def _mac(key: str, text: str) -> str:
        return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256").hex().encode()).decode()

    def answer(self, request: Request) -> Reply:
        headers, query, now = request.headers, request.query, self.clock.now()
        lines = [request.method, _escaped(request.path, "-_.~")]
        lines.append("&".join(f"{name}={_escaped(_escaped(query[name], '-_.~'), '-_.~')}" for name in sorted(query)))
        lines += [f"{name}:{headers[name]}" for name in ("x-api-nonce", "x-api-timestamp")]
        expected = self._mac(CREDENTIALS["KINGDEE_CLIENT_SECRET"], "\n".join(lines) + "\n")
        if (headers["x-api-clientid"], headers["x-api-signature"]) != (CREDENTIALS["KINGDEE_CLIENT_ID"], expected):
            return reply({"errcode": 4001, "description": "签名校验失败"}, 403)
        app_secret = f"rotating-{now // DAY}"
        if request.path.endswith("push_app_authorize"):
            known = query["outerInstanceId"] == CREDENTIALS["KINGDEE_INSTANCE"]
            app = {"appKey": "demo-app", "appSecret": app_secret, "domain": "https://tenant.example.com"}
            return reply({"code": 200, "data": [app] if known else []})
        if request.path.endswith("kingdee_auth_token"):
            self._login_times = [time for time in self._login_times if time > now - MINUTE] + [now]
            if len(self._login_times) > 2 or query["app_signature"] != self._mac(app_secret, "demo-app"):
                return reply({"errcode": 1030002001, "description": "获取 token 过于频繁，或签名错误"})
            return reply({"errcode": 0, "data": {"app-token": self.new_token(DAY)}})
        if not self.is_valid(headers.get("app-token")) or "x-gw-router-addr" not in headers:
            return reply({"errcode": 1030002006, "description": "授权已过期"})
        if self.over(500, MINUTE):
            return 429, b"Too Many Requests"
        self.count_call()
        rows = self.book.between(int(query.get("modify_start_time", 0)), int(query.get("modify_end_time", FOREVER)))
        size = int(query["page_size"])
        counts = {"count": str(len(rows)), "total_page": ceil(len(rows) / size)}
        return reply({"errcode": 0, "data": {"rows": page_of(rows, query["page"], size, 100), **counts}})


class Okki(System):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.removed = Book(clock)

    def answer(self, request: Request) -> Reply:
        if request.path.endswith("access_token"):
            given = request.form["client_id"], request.form["client_secret"], request.form["scope"]
            if given != (CREDENTIALS["OKKI_CLIENT_ID"], CREDENTIALS["OKKI_CLIENT_SECRET"], "invoices"):
                return reply({"error": "invalid_client", "error_description": "客户端认证失败"}, 400)
            return reply({"access_token": self.new_token(8 * HOUR)})
        if not self.is_valid(request.headers.get("authorization", "").removeprefix("Bearer ")):
            return reply({"error": "access_denied", "error_description": "令牌已过期"})
        if self.over(20, SECOND):
            return 429, b"Too Many Requests"
        self.count_call()
        query = request.query
        if int(query["count"]) > 100:
            return 504, b"Gateway Timeout"
        book = self.removed if query.get("removed") == "1" else self.book
        rows = book.between(instant_of(query["start_time"]), instant_of(query["end_time"]))
        data = {"list": page_of(rows, query["start_index"], int(query["count"])), "count": len(rows)}
        return reply({"code": 200, "message": "success", "data": data})


class Zhibang(System):
    COLUMNS = ("ord", "htid", "title", "amount", "order_time")

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.failed_logins = 0

    def answer(self, request: Request) -> Reply:
        values = {item["id"]: item["val"] for item in request.json["datas"]}
        if request.path.endswith("login"):
            right = [f"txt:{CREDENTIALS[name]}" for name in ("ZHIBANG_USER", "ZHIBANG_PASSWORD")]
            if self.failed_logins >= 3 or [values["user"], values["password"]] != right:
                self.failed_logins += 1
                return reply(
                    {"header": {"status": 1, "message": "请输入验证码" if self.failed_logins > 3 else "密码错误"}}
                )
            return reply({"header": {"status": 0, "session": self.new_token(2 * HOUR)}})
        if self.in_flight > 1:
            self.tokens.clear()
        if not self.is_valid(request.json.get("session")):
            return reply({"header": {"status": 10, "message": "会话已失效"}}) if self.logins % 2 else (200, b"")
        if self.over(20, SECOND):
            return 503, b"Server Too Busy"
        self.count_call()
        rows, size = (
            self.book.between(instant_of(values["dateQD_0"]), instant_of(values["dateQD_1"])),
            values["pagesize"],
        )
        table = {
            "cols": [{"id": name} for name in self.COLUMNS],
            "rows": [[row[name] for name in self.COLUMNS] for row in page_of(rows, values["pageindex"], size)],
            "page": {"recordcount": len(rows), "pagecount": ceil(len(rows) / size)},
        }
        status, body = reply({"header": {"status": 0}, "body": {"source": {"table": table}}})
        return status, body.replace(b"\\t", b"\t")  # its JSON holds bare control characters
