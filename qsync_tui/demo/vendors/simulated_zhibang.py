"""Zhibang: a brittle session, tables in columns, and writes that are answered in prose."""

from decimal import Decimal
from math import ceil

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.system import Reply, Request, Row, System, instant_of, local_text, page_of, reply
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.grammars.times import HOUR, SECOND

_CONTRACTS = "/sysa/mobilephone/salesmanage/contract"
_DEPARTMENTS = ("销售部", "财务部", "仓储部")


def _prose(text: str) -> Reply:
    return reply({"header": {"status": 0, "message": ""}, "body": {"message": {"text": text}}})


class Zhibang(System):
    columns = ("ord", "htid", "title", "moneyall", "dateQD")
    content_type = "application/json"  # older sites want application/zsml
    saved_text = "保存成功"

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.failed_logins = 0
        self.saves: list[Row] = []

    def answer(self, request: Request) -> Reply:
        if self.in_flight > 1:
            self.tokens.clear()
        if request.path == "/webapi/v3/orgs/dept/list":
            return self._departments(request)
        if not request.headers["content-type"].startswith(self.content_type):
            return 200, b""
        values = {item["id"]: item["val"] for item in request.json["datas"]}
        if request.path == "/webapi/v3/ov1/login":
            return self._log_in(values)
        if not self.is_valid(request.json.get("session")):
            return reply({"header": {"status": 10, "message": "会话已失效"}}) if self.logins % 2 else (200, b"")
        if self.over(20, SECOND):
            return 503, b"Server Too Busy"
        self.count_call()
        return self._contracts(request, values)

    def _contracts(self, request: Request, values: Row) -> Reply:
        match request.path.removeprefix(_CONTRACTS), request.json["cmdkey"]:
            case "/add.asp", "__sys_dosave":
                return self._save(values)
            case (("/billlist.asp" | "/blist.asp") as page, "refresh"):
                return self._list(values, knows_entry=page == "/blist.asp")
        return 200, b""

    def _log_in(self, values: Row) -> Reply:
        right = [f"txt:{CREDENTIALS[name]}" for name in ("ZHIBANG_USER", "ZHIBANG_PASSWORD")]
        if self.failed_logins >= 3 or [values["user"], values["password"]] != right or not values["serialnum"]:
            self.failed_logins += 1
            return reply({"header": {"status": 1, "message": "请输入验证码" if self.failed_logins > 3 else "密码错误"}})
        return reply({"header": {"status": 0, "session": self.new_token(2 * HOUR)}})

    def _list(self, values: Row, *, knows_entry: bool) -> Reply:
        def within(instant: int, first: str, last: str) -> bool:
            return bool(values.get(first, "")[:10] <= local_text(instant)[:10] <= values.get(last, "9")[:10])

        now = self.clock.now()
        size = int(values["pagesize"])
        rows = [
            entry.row
            for entry in self.book.entries
            if entry.appears <= now < entry.disappears
            and within(entry.time, "dateQD_0", "dateQD_1")
            and (not knows_entry or within(entry.appears, "tdate1", "tdate2"))
        ]
        table = {
            "cols": [{"id": name} for name in self.columns],
            "rows": [[row[name] for name in self.columns] for row in page_of(rows, values["pageindex"], size)],
            "page": {"recordcount": len(rows), "pagecount": ceil(len(rows) / size)},
        }
        status, body = reply({"header": {"status": 0}, "body": {"source": {"table": table}}})
        return status, body.replace(b"\\t", b"\t")  # its JSON holds bare control characters

    def _save(self, values: Row) -> Reply:
        self.saves.append(values)
        if not str(values.get("company")).isdecimal():
            return _prose("关联客户不存在，不能保存！")
        if any(row["htid"] == values["htid"] for row in self.book.between()):
            return _prose("合同编号已被使用，不能保存！")
        contract = {"ord": 800_000 + len(self.book.entries), "htid": values["htid"], "title": values["title"]}
        contract |= {"moneyall": f"{Decimal(values['premoney']):,.2f}", "dateQD": values["date3"]}
        self.book.add(instant_of(values["date3"]), contract, self.clock.now())
        return _prose(self.saved_text)

    def _departments(self, request: Request) -> Reply:
        if not self.is_valid(request.headers.get("zbapi-token")):
            return reply({"Code": 400, "Msg": "token验证失败"})
        rows = [{"id": id, "name": name} for id, name in enumerate(_DEPARTMENTS, 1)]
        page = page_of(rows, request.json["page_index"], request.json["page_size"])
        return reply({"Code": 200, "Msg": "", "Cols": ["id", "name"], "Rows": [[*row.values()] for row in page]})
