"""Hupun (万里牛): a form POST, signed with MD5."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus

from qsync_tui.connectors.call import Call, CallFailed, Fault, business_fields
from qsync_tui.connectors.dialect import Assumed, Token, Vendor
from qsync_tui.connectors.signing import as_texts, md5
from qsync_tui.grammars.times import SECOND
from qsync_tui.wording.sentences.vendor_sentences import Remedy


def _encoded(text: str) -> str:
    """Java's form encoding, which keeps `*` and escapes `~`."""
    return quote_plus(text, safe="*").replace("~", "%7E")


def signature(secret: str, fields: Mapping[str, str]) -> str:
    text = "&".join(f"{_encoded(name)}={_encoded(fields[name])}" for name in sorted(fields))
    return md5(secret + text + secret)


def _transfer_orders(times: str) -> dict[str, Any]:
    return {
        "request": {
            "path": "/erp/allocation/changebill/query",
            "form": {
                "create_time": "{{LAST_SYNC_TIME|" + times + "}}",
                "create_end_time": "{{CURRENT_TIME|" + times + "}}",
                "page": "{{PAGE}}",
                "limit": "{{PAGE_SIZE}}",
            },
        },
        "response": {"rows": "data", "absent_is_empty": True},
        "paging": {"size": 200, "max_size": 200},
        "key": "bill_code",
        "time": "create_time",
        "window": {"max_age": "90d"},
    }


class Hupun(Vendor):
    name = "hupun"
    title = "Hupun (万里牛) ERP"
    credentials = ("app_key", "app_secret")
    account = ("app_key",)
    options = {"timestamp": ("ms", "seconds")}  # the SDKs disagree on `_t`
    defaults = {
        "url": "https://open-api.hupun.com/api",
        "timezone": "Asia/Shanghai",
        "errors": {"code": "code", "message": "message", "ok": [0], "retry": [801]},
    }
    remedies = Vendor.remedies | {"时间戳": Remedy.hupun_clock}
    # They disagree on the filter's times too.
    presets = {"transfer_orders": _transfer_orders("datetime"), "transfer_orders_ms": _transfer_orders("ms")}
    assumed = {
        "transfer_orders": Assumed(instead=("transfer_orders_ms",)),
        "transfer_orders_ms": Assumed(instead=("transfer_orders",)),
    }

    def sign(self, call: Call, token: Token | None) -> Call:
        now = self.clock.now() // (SECOND if self.option("timestamp") == "seconds" else 1)
        fields = as_texts(business_fields(call)) | {"_app": self.auth["app_key"], "_t": str(now)}
        form = fields | {"_sign": signature(self.auth["app_secret"], fields)}
        return Call("POST", call.path, form=form, headers=call.headers)

    def failure(self, fault: Fault, code: str, message: str | None) -> CallFailed:
        failure = super().failure(fault, code, message)
        if fault is Fault.BUSY and (wait := re.search(r"限制调用\s*(\d{1,9})\s*秒", message or "")):
            failure.wait = int(wait[1]) * SECOND
        return failure


VENDOR = Hupun
