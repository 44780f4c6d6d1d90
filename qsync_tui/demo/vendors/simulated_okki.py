"""OKKI: a filter that knows only dates, and a list of deleted orders."""

from qsync_tui.basics.clock import Clock
from qsync_tui.demo.system import Book, Reply, Request, System, instant_of, page_of, reply
from qsync_tui.demo.vendors import CREDENTIALS
from qsync_tui.grammars.times import DAY, HOUR, SECOND


class Okki(System):
    includes_last_day = False  # no source says

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.removed = Book(clock)

    def answer(self, request: Request) -> Reply:
        if request.path == "/v1/oauth2/access_token":
            given = [request.form[name] for name in ("grant_type", "client_id", "client_secret", "scope")]
            ours = [CREDENTIALS["OKKI_CLIENT_ID"], CREDENTIALS["OKKI_CLIENT_SECRET"]]
            if given != ["client_credentials", *ours, "invoices"]:
                return reply({"error": "invalid_client", "error_description": "客户端认证失败"}, 400)
            return reply({"access_token": self.new_token(8 * HOUR)})
        if not self.is_valid(request.headers.get("authorization", "").removeprefix("Bearer ")):
            return reply({"error": "access_denied", "error_description": "令牌已过期"}, 200 if self.logins % 2 else 401)
        if self.over(20, SECOND):
            return 429, b"Too Many Requests"
        self.count_call()
        return self._list(request.query)

    def _list(self, query: dict[str, str]) -> Reply:
        if int(query["count"]) > 100:
            return 504, b"Gateway Timeout"
        book = self.removed if (query.get("removed"), query["time_type"]) == ("1", "4") else self.book
        first, last = (instant_of(query[name][:10]) for name in ("start_time", "end_time"))
        rows = book.between(first, last + (DAY - 1 if self.includes_last_day else 0))
        data = {"list": page_of(rows, query["start_index"], int(query["count"])), "count": len(rows)}
        return reply({"code": 200, "message": "success", "data": data})
