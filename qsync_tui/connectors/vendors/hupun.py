"""Hupun (万里牛): a form POST, signed with MD5."""

import hashlib
import re
from collections.abc import Mapping
from urllib.parse import quote_plus

from qsync_tui import exact
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault, business_fields
from qsync_tui.connectors.dialect import Token, Vendor
from qsync_tui.times import SECOND


def signed_text(fields: Mapping[str, str]) -> str:
    # Java's form encoding, which keeps `*` and escapes `~`.
    return "&".join(f"{name}={quote_plus(fields[name], safe='*').replace('~', '%7E')}" for name in sorted(fields))


def signature(secret: str, fields: Mapping[str, str]) -> str:
    return hashlib.md5(f"{secret}{signed_text(fields)}{secret}".encode(), usedforsecurity=False).hexdigest()


class Hupun(Vendor):
    name = "hupun"
    title = "Hupun (万里牛) ERP"
    credentials = ("app_key", "app_secret")
    options = {"timestamp": ("ms", "seconds")}  # the SDKs disagree on `_t`
    defaults = {
        "url": "https://open-api.hupun.com/api",
        "timezone": "Asia/Shanghai",
        "errors": {"code": "code", "message": "message", "ok": [0], "retry": [801]},
    }
    presets = {
        "transfer_orders": {
            "request": {
                "path": "/erp/allocation/changebill/query",
                "form": {
                    "create_time": "{{LAST_SYNC_TIME|datetime}}",
                    "create_end_time": "{{CURRENT_TIME|datetime}}",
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
    }

    def sign(self, call: Call, token: Token | None) -> Call:
        now = self.clock.now() // (SECOND if self.option("timestamp") == "seconds" else 1)
        fields = {name: exact.text_of(value) or "" for name, value in business_fields(call).items()}
        fields |= {"_app": self.auth["app_key"], "_t": str(now)}
        form = fields | {"_sign": signature(self.auth["app_secret"], fields)}
        return Call("POST", call.path, form=form, headers=call.headers)

    def check(self, body: Body) -> None:
        try:
            super().check(body)
        except CallFailed as failure:
            if failure.fault is Fault.BUSY and (wait := re.search(r"限制调用\s*(\d+)\s*秒", failure.message)):
                failure.wait = int(wait[1]) * SECOND
            raise


VENDOR = Hupun
