"""Zhibang ERP (智邦国际): a session that bears one call at a time, and tables in columns."""

import re
from dataclasses import replace

from qsync_tui.connectors.auth import required
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Send, Token, Vendor

_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"', re.DOTALL)
_CONTROL = re.compile(rb"[\x00-\x1f]")


class Zhibang(Vendor):
    name = "zhibang"
    title = "Zhibang ERP (智邦国际)"
    credentials = ("user", "password")
    optional_credentials = not_secret = ("serialnum",)
    logs_in = keeps_token = True
    retries_login = False  # about three failures bring a captcha
    defaults = {
        "timezone": "Asia/Shanghai",
        "concurrency": 1,
        "errors": {"code": "header.status", "message": "header.message", "ok": [0], "reauth": [10]},
    }
    presets = {
        "contracts": {
            "request": {
                "path": "/sysa/mobilephone/salesmanage/contract/billlist.asp",
                "json": {
                    "cmdkey": "refresh",
                    "datas": [
                        {"id": "dateQD_0", "val": "{{LAST_SYNC_TIME|date}}"},
                        {"id": "dateQD_1", "val": "{{CURRENT_TIME|date}}"},
                        {"id": "pageindex", "val": "{{PAGE}}"},
                        {"id": "pagesize", "val": "{{PAGE_SIZE}}"},
                    ],
                },
            },
            "response": {
                "rows": "body.source.table.rows",
                "columns": "body.source.table.cols[].id",
                "total": "body.source.table.page.recordcount",
                "pages": "body.source.table.page.pagecount",
            },
            "paging": {"size": 100},
            "key": "ord",
            # The filter is the signing date, so a contract entered late shows only in a longer overlap.
            "window": {"step": "30d", "overlap": "3d"},
            "sweep": {"lookback": "60d"},
        }
    }

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        values = {"serialnum": "qsync", **self.auth}
        datas = [{"id": name, "val": f"txt:{values[name]}"} for name in ("user", "password", "serialnum")]
        body = await send(Call("POST", "/webapi/v3/ov1/login", json={"datas": datas}))
        self.check(body)
        return Token(required(body, "header.session"))

    def sign(self, call: Call, token: Token | None) -> Call:
        assert token
        return replace(call, method="POST", json={**(call.json or {}), "session": token.value})

    def repair(self, content: bytes) -> bytes:
        """Escapes the bare control characters in its strings."""
        return _STRING.sub(lambda string: _CONTROL.sub(lambda c: b"\\u%04x" % c[0][0], string[0]), content)

    def check(self, body: Body) -> None:
        if not body.content.strip():
            raise CallFailed(Fault.EXPIRED, "an empty reply, which is how a lost session shows")
        super().check(body)


VENDOR = Zhibang
