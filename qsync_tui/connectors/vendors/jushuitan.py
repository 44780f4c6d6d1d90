"""Jushuitan (聚水潭): business fields as JSON inside a signed form, with a token that can be refreshed."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import replace

from qsync_tui import exact
from qsync_tui.connectors.auth import expiry, required
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault, business_fields
from qsync_tui.connectors.dialect import Send, Token, Vendor
from qsync_tui.times import SECOND

_WAITS = {"199": SECOND, "200": 15 * SECOND}  # over 5 calls a second; over 100 a minute


def signature(secret: str, fields: Mapping[str, str]) -> str:
    text = secret + "".join(name + fields[name] for name in sorted(fields))
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


class Jushuitan(Vendor):
    name = "jushuitan"
    title = "Jushuitan (聚水潭) ERP"
    credentials = ("app_key", "app_secret")
    optional_credentials = ("access_token", "refresh_token")  # for apps that are handed their token
    logs_in = keeps_token = True
    defaults = {
        "url": "https://openapi.jushuitan.com",
        "timezone": "Asia/Shanghai",
        "rate_limit": ["5/s", "100/m"],
        "errors": {"code": "code", "message": "msg", "ok": [0], "retry": [199, 200], "reauth": [100]},
    }
    presets = {
        "skus": {
            "request": {
                "path": "/open/sku/query",
                "json": {
                    "modified_begin": "{{LAST_SYNC_TIME|datetime}}",
                    "modified_end": "{{CURRENT_TIME|datetime}}",
                    "page_index": "{{PAGE}}",
                    "page_size": "{{PAGE_SIZE}}",
                },
            },
            "response": {
                "rows": "data.datas",
                "total": "data.data_count",
                "pages": "data.page_count",
                "has_more": "data.has_next",
            },
            "paging": {"size": 100, "max_size": 100},
            "key": "sku_id",
            "time": "modified",
            "window": {"step": "6d", "max_span": "7d"},
        }
    }

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        handed = self.auth.get("access_token")
        if handed and previous is None:
            return Token(handed)
        if refresh_token := (previous and previous.extra.get("refresh_token")) or self.auth.get("refresh_token"):
            fields = {"grant_type": "refresh_token", "refresh_token": refresh_token, "scope": "all"}
            try:
                return self._token(await send(self._signed("/openWeb/auth/refreshToken", fields)))
            except CallFailed as failure:
                if handed or failure.fault not in (Fault.REFUSED, Fault.EXPIRED):
                    raise
        if handed:
            raise CallFailed(Fault.REFUSED, "the access_token has expired. Give a new one, or a refresh_token")
        fields = {"grant_type": "authorization_code", "code": secrets.token_hex(3)}
        return self._token(await send(self._signed("/openWeb/auth/getInitToken", fields)))

    def sign(self, call: Call, token: Token | None) -> Call:
        assert token
        fields = {"access_token": token.value, "version": "2", "biz": exact.dumps(business_fields(call))}
        return replace(self._signed(call.path, fields), headers=call.headers)

    def check(self, body: Body) -> None:
        try:
            super().check(body)
        except CallFailed as failure:
            failure.wait = _WAITS.get(body.text("code") or "") if failure.fault is Fault.BUSY else None
            raise

    def _signed(self, path: str, fields: dict[str, str]) -> Call:
        fields |= {"app_key": self.auth["app_key"], "timestamp": str(self.clock.now() // SECOND), "charset": "utf-8"}
        return Call("POST", path, form=fields | {"sign": signature(self.auth["app_secret"], fields)})

    def _token(self, body: Body) -> Token:
        self.check(body)
        expires = expiry(self.clock.now(), body.text("data.expires_in"))
        return Token(
            required(body, "data.access_token"), expires, {"refresh_token": body.text("data.refresh_token") or ""}
        )


VENDOR = Jushuitan
