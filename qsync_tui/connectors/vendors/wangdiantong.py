"""Wangdiantong Enterprise (旺店通企业版): a signed form, an hour at a time, in pages that count from 0."""

from collections.abc import Mapping
from typing import Any

from qsync_tui.connectors.call import Call, business_fields
from qsync_tui.connectors.dialect import Assumed, Token, Vendor
from qsync_tui.connectors.signing import as_texts, md5
from qsync_tui.grammars.times import SECOND
from qsync_tui.wording.sentences.vendor_sentences import Caveat, Remedy

# What the orders of both editions have in common.
ORDERS: dict[str, Any] = {
    "key": "trade_id",
    "time": "modified",
    "time_is_stamp": True,  # which spares reading a year ahead, an hour at a time
    "window": {"step": "58m", "max_span": "60m"},
}
TIMES = {"start_time": "{{LAST_SYNC_TIME|datetime}}", "end_time": "{{CURRENT_TIME|datetime}}"}
PAGES = {"page_no": "{{PAGE}}", "page_size": "{{PAGE_SIZE}}"}


def signature(secret: str, fields: Mapping[str, str], *, in_bytes: bool = False) -> str:
    def length(text: str) -> int:
        return len(text.encode() if in_bytes else text)

    parts = (f"{length(name):02}-{name}:{length(value):04}-{value}" for name, value in sorted(fields.items()))
    return md5(";".join(parts) + secret)


class Wangdiantong(Vendor):
    name = "wangdiantong"
    title = "Wangdiantong Enterprise (旺店通企业版)"
    credentials = ("sid", "app_key", "app_secret")
    not_secret = account = ("sid",)
    options = {"lengths": ("characters", "bytes")}  # the clients disagree
    defaults = {
        "url": "https://api.wangdian.cn/openapi2",
        "timezone": "Asia/Shanghai",
        "errors": {"code": "code", "message": "message", "ok": [0]},
    }
    remedies = Vendor.remedies | {"签名": Remedy.lengths}
    presets = {
        "orders": ORDERS
        | {
            "request": {"path": "/{{listing}}.php", "form": TIMES | PAGES},
            # The archive last, so that an order which moves there during the read is still met.
            "for_each": {"listing": ["trade_query", "his_trade_query"]},
            "response": {"rows": "trades", "total": "total_count", "absent_is_empty": True},
            "paging": {"size": 100, "max_size": 100, "first": 0},
        }
    }
    assumed = {"orders": Assumed("trade_no", caveats=(Caveat.no_taobao,))}

    def sign(self, call: Call, token: Token | None) -> Call:
        system = {"sid": self.auth["sid"], "appkey": self.auth["app_key"], "timestamp": self.clock.now() // SECOND}
        fields = as_texts(business_fields(call) | system)
        sign = signature(self.auth["app_secret"], fields, in_bytes=self.option("lengths") == "bytes")
        return Call("POST", call.path, form=fields | {"sign": sign}, headers=call.headers)


VENDOR = Wangdiantong
