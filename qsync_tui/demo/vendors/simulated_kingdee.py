"""Kingdee YXC: several account books, a rationed login, and a list that hides disabled materials."""

import base64
import hmac
from math import ceil

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.system import Reply, Request, Row, System, escaped, page_of, reply
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.grammars.spans import FOREVER
from qsync_tui.grammars.times import DAY, MINUTE

_OURS = "app-ours"
_DOMAIN = "https://tenant.example.com"
_UNITS = ("1", "2")


def _mac(key: str, text: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256").hex().encode()).decode()


class Kingdee(System):
    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        instance = CREDENTIALS["KINGDEE_INSTANCE"]
        self.accounts: list[Row] = [
            {"appKey": "app-trial", "accountId": 1001, "accountName": "试用", "outerInstanceId": instance, "status": 0},
            {"appKey": "app-other", "accountId": 1002, "accountName": "分公司", "outerInstanceId": "9", "status": 1},
            {"appKey": _OURS, "accountId": 1003, "accountName": "总公司", "outerInstanceId": instance, "status": "1"},
        ]
        self.saves: list[Row] = []
        self._apps: dict[str, str] = {}  # by token
        self._login_times: list[int] = []

    def answer(self, request: Request) -> Reply:
        headers = request.headers
        if refusal := self._at_the_gateway(request):
            return refusal
        if request.path.startswith("/jdyconnector/app_management/"):
            return self._log_in(request)
        if not self.is_valid(headers.get("app-token")) or headers.get("x-gw-router-addr") != _DOMAIN:
            return reply({"errcode": 1030002006, "description": "授权已过期"})
        if self.over(500, MINUTE):
            return 429, b"Too Many Requests"
        self.count_call()
        if request.path != "/jdy/v2/bd/material":
            return 404, b"Not Found"
        is_ours = self._apps[headers["app-token"]] == _OURS
        return self._save(request.json) if request.method == "POST" else self._list(request.query, is_ours)

    def _at_the_gateway(self, request: Request) -> Reply | None:
        headers = request.headers
        query = request.query
        if (headers.get("content-type"), headers["x-api-auth-version"]) != ("application/json", "2.0"):
            return 415, b"Unsupported Media Type"
        lines = [request.method, escaped(request.path, "-_.~")]
        lines.append("&".join(f"{name}={escaped(escaped(query[name], '-_.~'), '-_.~')}" for name in sorted(query)))
        lines += [f"{name}:{headers[name]}" for name in sorted(headers["x-api-signheaders"].lower().split(","))]
        expected = _mac(CREDENTIALS["KINGDEE_CLIENT_SECRET"], "\n".join(lines) + "\n")
        if (headers["x-api-clientid"], headers["x-api-signature"]) != (CREDENTIALS["KINGDEE_CLIENT_ID"], expected):
            return reply({"errcode": 4001, "description": "签名校验失败"}, 403)
        if abs(int(headers["x-api-timestamp"]) - self.clock.now()) > 5 * MINUTE:
            return reply({"errcode": 4002, "description": "时间戳已过期"}, 403)
        return None

    def _log_in(self, request: Request) -> Reply:
        query = request.query
        now = self.clock.now()
        app_secret = f"rotating-{now // DAY}"
        if request.path.endswith("push_app_authorize"):
            known = (query["outerInstanceId"], request.json) == (CREDENTIALS["KINGDEE_INSTANCE"], {})
            books = [account | {"appSecret": app_secret, "domain": _DOMAIN} for account in self.accounts if known]
            return reply({"code": 200, "data": books})
        self._login_times = [time for time in self._login_times if time > now - MINUTE] + [now]
        if len(self._login_times) > 2 or query["app_signature"] != _mac(app_secret, query["app_key"]):
            return reply({"errcode": 1030002001, "description": "获取 token 过于频繁，或签名错误"})
        self._apps[token := self.new_token(DAY)] = query["app_key"]
        return reply({"errcode": 0, "data": {"app-token": token}})

    def _list(self, query: dict[str, str], is_ours: bool) -> Reply:
        """`enable` is a filter, and no row shows it."""
        held = self.book.between(int(query.get("modify_start_time", 0)), int(query.get("modify_end_time", FOREVER)))
        rows = [row for row in held if is_ours and query.get("enable", "1") in (row["enable"], "-1")]
        size = int(query["page_size"])
        page = [
            {name: value for name, value in row.items() if name != "enable"}
            for row in page_of(rows, query["page"], size, 100)
        ]
        counts = {"count": str(len(rows)), "total_page": ceil(len(rows) / size)}
        return reply({"errcode": 0, "data": {"rows": page, **counts}})

    def _save(self, fields: Row) -> Reply:
        self.saves.append(fields)
        if not fields.get("name") or fields.get("base_unit_id") not in _UNITS or str(fields["check_type"]) not in "123":
            return reply({"errcode": 2000001001, "description": "名称、计量单位或商品类型有误"})
        if not fields.get("ignore_warn") and any(row["number"] == fields.get("number") for row in self.book.between()):
            return reply({"errcode": 2000001002, "description": "编码重复"})
        id = str(2_200_000_000_000_000_000 + len(self.book.entries))
        shown = {name: fields.get(name, "") for name in ("name", "model", "barcode", "parent_number")}
        self.book.add(self.clock.now(), {"id": id, "number": fields.get("number") or id, **shown, "enable": "1"})
        return reply({"errcode": 0, "data": {"ids": [id]}})
