import hashlib

from qsync_tui.demo.system import Book, System, instant_of, page_of, reply
from qsync_tui.grammars.times import HOUR, MINUTE, SECOND


class Edition(System):
    def __init__(self, clock):
        super().__init__(clock)
        self.archive = Book(clock)

    def orders(self, archived, times):
        first, last = instant_of(times["start_time"]), instant_of(times["end_time"])
        if last - first > HOUR:
            raise ValueError("时间跨度不能超过60分钟")
        return (self.archive if archived else self.book).between(first, last)


class Enterprise(Edition):
    AUTH = {"sid": "shop-1", "app_key": "demo-key", "app_secret": "demo-secret"}
    length = staticmethod(len)

    def answer(self, request):
        form = request.form
        sign = form.pop("sign")
        text = ";".join(f"{self.length(k):02d}-{k}:{self.length(form[k]):04d}-{form[k]}" for k in sorted(form))
        if (form["sid"], form["appkey"], sign) != (
            "shop-1",
            "demo-key",
            hashlib.md5(f"{text}demo-secret".encode()).hexdigest(),
        ):
            return reply({"code": 1, "message": "签名不正确"})
        if abs(int(form["timestamp"]) * SECOND - self.clock.now()) > 5 * MINUTE or int(form["page_size"]) > 100:
            return reply({"code": 2, "message": "参数错误"})
        rows = self.orders({"/trade_query.php": False, "/his_trade_query.php": True}[request.path], form)
        total = {"total_count": len(rows)} if form["page_no"] == "0" else {}
        return reply({"code": 0, "trades": page_of(rows, int(form["page_no"]) + 1, int(form["page_size"])), **total})


class Flagship(Edition):
    AUTH = {"sid": "shop-1", "app_key": "demo-key", "app_secret": "demo-secret:demo-salt"}

    def answer(self, request):
        query = request.query | {"body": request.body.decode()}
        sign = query.pop("sign")
        text = "demo-secret" + "".join(name + query[name] for name in sorted(query)) + "demo-secret"
        system = [query[name] for name in ("sid", "key", "salt", "v")]
        if system != ["shop-1", "demo-key", "demo-salt", "1.0"] or sign != hashlib.md5(text.encode()).hexdigest():
            return reply({"status": 100, "message": "签名错误"})
        if abs((int(query["timestamp"]) + 1325347200) * SECOND - self.clock.now()) > 120 * SECOND:
            return reply({"status": 100, "message": "时间戳错误"})
        if self.over(1000, MINUTE):
            return reply({"status": 100, "message": "超过每分钟最大调用频率限制"})
        method, [times] = query["method"].removeprefix("sales.TradeQuery."), request.json
        rows = self.orders({"queryWithDetail": False, "queryHistoryWithDetail": True}[method], times)
        total = {"total_count": len(rows)} if query["calc_total"] == "1" else {}
        page = page_of(rows, int(query["page_no"]) + 1, int(query["page_size"]))
        return reply({"status": 0, "data": {"order": page, **total}})
