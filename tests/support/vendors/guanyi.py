import hashlib

from qsync_tui.demo.system import Book, System, instant_of, page_of, reply
from qsync_tui.grammars.times import DAY

AUTH = {"appkey": "demo-app", "sessionkey": "demo-session", "secret": "demo-secret"}


class Guanyi(System):
    def __init__(self, clock):
        super().__init__(clock)
        self.archive = Book(clock)

    def answer(self, request):
        ask, unsigned = request.json, request.body.rpartition(b',"sign":')[0] + b"}"
        if ask["sign"] != hashlib.md5(b"demo-secret" + unsigned + b"demo-secret").hexdigest().upper():
            return reply({"success": False, "errorCode": "25", "errorDesc": "签名错误", "subErrorDesc": ""})
        first, last = instant_of(ask["start_date"]), instant_of(ask["end_date"])
        if last - first > DAY:
            return reply({"success": False, "errorCode": "40", "errorDesc": "时间跨度不能超过24小时"})
        archived = {"gy.erp.trade.get": False, "gy.erp.trade.history.get": True}[ask["method"]]
        rows = (self.archive if archived else self.book).between(first, last)
        rows = [row for row in rows if not (archived and row["cancle"]) or ask.get("has_cancel_data")]
        total = len(rows) if not archived or ask.get("return_total") else 0
        return reply({"success": True, "orders": page_of(rows, ask["page_no"], ask["page_size"]), "total": total})
