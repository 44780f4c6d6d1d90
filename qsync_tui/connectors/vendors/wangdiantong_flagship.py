"""Wangdiantong Flagship (旺店通旗舰版): one address, the method in the query, and its arguments as a JSON list."""

from collections.abc import Mapping
from dataclasses import replace

from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Assumed, Token, Vendor
from qsync_tui.connectors.signing import as_texts, md5, run_together
from qsync_tui.connectors.vendors.wangdiantong import ORDERS, PAGES, TIMES
from qsync_tui.grammars.times import SECOND
from qsync_tui.wording.sentences.vendor_sentences import Caveat, Refusal

_EPOCH = 1_325_347_200  # 2012 began, in China


def signature(secret: str, query: Mapping[str, str], body: str) -> str:
    return md5(secret + run_together({**query, "body": body}) + secret)


class WangdiantongFlagship(Vendor):
    name = "wangdiantong_flagship"
    title = "Wangdiantong Flagship (旺店通旗舰版)"
    credentials = ("sid", "app_key", "app_secret")
    not_secret = account = ("sid",)
    defaults = {
        "url": "http://wdt.wangdian.cn/openapi",
        "timezone": "Asia/Shanghai",
        "errors": {"code": "status", "message": "message", "ok": [0]},
    }
    waits = {"100": 20 * SECOND}
    presets = {
        "orders": ORDERS
        | {
            "request": {
                "query": {"method": "sales.TradeQuery.{{listing}}", "calc_total": 1, **PAGES},
                "json": [TIMES],
            },
            "for_each": {"listing": ["queryWithDetail", "queryHistoryWithDetail"]},
            "response": {"rows": "data.order", "total": "data.total_count", "absent_is_empty": True},
            "paging": {"size": 200, "max_size": 200, "first": 0},
        }
    }
    assumed = {"orders": Assumed("trade_no", caveats=(Caveat.no_taobao, Caveat.no_pinduoduo, Caveat.plain_http))}

    def sign(self, call: Call, token: Token | None) -> Call:
        secret, _, salt = self.auth["app_secret"].partition(":")
        if not salt:
            raise CallFailed(Fault.LOCKED_OUT, Refusal.secret_and_salt())
        self.hide(secret)
        self.hide(salt)
        call = replace(call, method="POST", json=call.json if isinstance(call.json, list) else [call.json or {}])
        system = {"sid": self.auth["sid"], "key": self.auth["app_key"], "salt": salt, "v": "1.0"}
        query = as_texts({**call.query, **system, "timestamp": self.clock.now() // SECOND - _EPOCH})
        return replace(call, query=query | {"sign": signature(secret, query, call.body)})

    def failure(self, fault: Fault, code: str, message: str | None) -> CallFailed:
        """One status serves for refusals and for throttling."""
        is_throttled = (message or "").startswith("超过每分钟最大")
        return super().failure(Fault.BUSY if is_throttled else fault, code, message)

    def check_write(self, body: Body) -> None:
        if body.status != 204 and body.get("data.error_list"):
            raise CallFailed(Fault.REFUSED, Refusal.row_refused(body.text("data.error_list")))


VENDOR = WangdiantongFlagship
