from qsync_tui.demo.system import System, reply
from qsync_tui.grammars.times import HOUR, SECOND

VARIABLES = {"FEISHU_APP": "cli_demo", "FEISHU_SECRET": "demo-secret"}


class Bitable(System):
    may_see_rows = True

    def answer(self, request):
        if request.path == "/auth/v3/tenant_access_token/internal":
            if request.json != {"app_id": "cli_demo", "app_secret": "demo-secret"}:
                return reply({"code": 10014, "msg": "app secret invalid"})
            return reply({"code": 0, "tenant_access_token": self.new_token(2 * HOUR), "expire": 7200})
        if not self.is_valid(request.headers["authorization"].removeprefix("Bearer ")):
            return reply({"code": 99991663, "msg": "Invalid access token"}, 400)
        if self.over(20, SECOND):
            return reply({"code": 1254290, "msg": "TooManyRequest"})
        self.count_call()
        start, size = int(request.query.get("page_token", "p0")[1:]), int(request.query["page_size"])
        rows = self.book.between() if self.may_see_rows else []
        data = {"total": len(rows), "has_more": start + min(size, 500) < len(rows)}
        data |= {"items": rows[start:][: min(size, 500)]} if rows else {}
        data |= {"page_token": f"p{start + min(size, 500)}"} if data["has_more"] else {}
        return reply({"code": 0, "msg": "success", "data": data})
