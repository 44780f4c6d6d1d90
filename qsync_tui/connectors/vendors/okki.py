"""Xiaoman OKKI CRM (小满): a bearer token that doesn't say when it expires, and a filter by dates."""

from qsync_tui.connectors.auth import required, with_header
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, Fault
from qsync_tui.connectors.dialect import Assumed, Send, Token, Vendor
from qsync_tui.grammars.times import HOUR
from qsync_tui.wording.sentences.vendor_sentences import Caveat


class Okki(Vendor):
    name = "okki"
    title = "Xiaoman OKKI CRM (小满)"
    credentials = ("client_id", "client_secret")
    optional_credentials = not_secret = ("scope",)
    account = ("client_id",)
    logs_in = True
    defaults = {
        "url": "https://api-sandbox.xiaoman.cn",  # production, despite its name
        "timezone": "Asia/Shanghai",
        "errors": {"code": "code", "message": "message", "ok": [200]},
    }
    presets = {
        "sales_orders": {
            "request": {
                "path": "/v1/invoices/order/list",
                "query": {
                    # The manual knows only dates. Widened by a day, they lose nothing however the server reads them.
                    "start_time": "{{LAST_SYNC_TIME|date}}",
                    "end_time": "{{CURRENT_TIME|date}}",
                    "time_type": 1,  # updated
                    "start_index": "{{PAGE}}",  # a page number, despite its name
                    "count": "{{PAGE_SIZE}}",
                },
            },
            "response": {"rows": "data.list", "total": "data.count"},
            "paging": {"size": 50, "max_size": 100},
            "key": "order_id",
            "time": "update_time",
            "window": {"step": "7d"},
            "deletions": {"request": {"query": {"removed": 1, "time_type": 4}}},
            "sweep": {"lookback": "60d"},  # some changes don't move update_time
        }
    }
    assumed = {"sales_orders": Assumed("order_no", ("amount", "account_date"), caveats=(Caveat.quiet_changes,))}

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        form = {"grant_type": "client_credentials", "scope": "invoices", **self.auth}
        body = await send(Call("POST", "/v1/oauth2/access_token", form=form))
        if not body.text("access_token") and (code := body.text("error") or body.text("code")):
            raise self.failure(Fault.REFUSED, code, body.text("error_description") or body.text("message"))
        return Token(required(body, "access_token"), self.clock.now() + 7 * HOUR)  # it lasts eight

    def sign(self, call: Call, token: Token | None) -> Call:
        assert token
        return with_header(call, "Authorization", f"Bearer {token.value}")

    def check(self, body: Body) -> None:
        if any(body.text(name) in ("access_denied", "401") for name in ("error", "code", "message")):
            raise self.failure(Fault.EXPIRED, "access_denied", body.text("error_description") or body.text("message"))
        super().check(body)


VENDOR = Okki
