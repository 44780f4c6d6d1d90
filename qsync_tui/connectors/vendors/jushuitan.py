"""Jushuitan (聚水潭): business fields as JSON inside a signed form, and a token that is refreshed late in its life."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC

from qsync_tui.connectors.auth import required
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault, business_fields
from qsync_tui.connectors.dialect import Assumed, Send, Token, Vendor
from qsync_tui.connectors.signing import md5, run_together
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.times import DAY, HOUR, SECOND, parse_text
from qsync_tui.wording.sentences.vendor_sentences import Refusal, Remedy

# A refresh may be taken only in the last 12 hours, and never after them. Starting sooner suits every account of it.
_REFRESH_AHEAD = 3 * DAY


def signature(secret: str, fields: Mapping[str, str]) -> str:
    return md5(secret + run_together(fields))


class Jushuitan(Vendor):
    name = "jushuitan"
    title = "Jushuitan (聚水潭) ERP"
    credentials = ("app_key", "app_secret")
    optional_credentials = ("access_token", "refresh_token", "token_expires")  # for apps that are handed their token
    not_secret = ("token_expires",)
    account = ("app_key",)
    logs_in = keeps_token = True
    defaults = {
        "url": "https://openapi.jushuitan.com",
        "timezone": "Asia/Shanghai",
        "rate_limit": ["5/s", "100/m"],
        "errors": {"code": "code", "message": "msg", "ok": [0], "retry": [199, 200], "reauth": [100]},
    }
    remedies = Vendor.remedies | {"110": Remedy.allow_address, "190": Remedy.permission}
    waits = {"199": SECOND, "200": 15 * SECOND}  # over 5 calls a second; over 100 a minute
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
            # `sku_id` can be edited. `autoid` lasts, but the manual's sample reply lacks it.
            "fields": {"item_id": "{{ autoid|default(sku_id, true) }}"},
            "key": "item_id",
            "time": "modified",
            "window": {"step": "6d", "max_span": "7d"},
        }
    }
    assumed = {"skus": Assumed("sku_id", ("autoid", "enabled"))}

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        is_handed = bool(self.auth.get("access_token"))
        if is_handed and previous is None:
            return self._handed()
        if self._refresh_token(previous):
            try:
                return await self.renew(send, previous)
            except CallFailed as failure:
                if failure.fault not in (Fault.REFUSED, Fault.EXPIRED):
                    raise
        if is_handed:
            raise CallFailed(Fault.LOCKED_OUT, Refusal.token_expired())
        fields = {"grant_type": "authorization_code", "code": secrets.token_hex(3)}
        return self._token(await send(self._signed("/openWeb/auth/getInitToken", fields)), "")

    async def renew(self, send: Send, token: Token | None) -> Token:
        refresh_token = self._refresh_token(token)
        fields = {"grant_type": "refresh_token", "refresh_token": refresh_token, "scope": "all"}
        return self._token(await send(self._signed("/openWeb/auth/refreshToken", fields)), refresh_token)

    def sign(self, call: Call, token: Token | None) -> Call:
        assert token
        fields = {"access_token": token.value, "version": "2", "biz": exact_json.dumps(business_fields(call))}
        return replace(self._signed(call.path, fields), headers=call.headers)

    def _signed(self, path: str, fields: dict[str, str]) -> Call:
        fields |= {"app_key": self.auth["app_key"], "timestamp": str(self.clock.now() // SECOND), "charset": "utf-8"}
        return Call("POST", path, form=fields | {"sign": signature(self.auth["app_secret"], fields)})

    def _refresh_token(self, token: Token | None) -> str:
        return (token.extra.get("refresh_token") if token else None) or self.auth.get("refresh_token", "")

    def _handed(self) -> Token:
        """It serves until the server turns it away. With no known expiry, a refresh is tried from the start."""
        renew_from = self.clock.now()
        if expires := self.auth.get("token_expires"):
            try:
                renew_from = parse_text(expires, self.settings.timezone or UTC) - _REFRESH_AHEAD
            except ValueError:
                raise CallFailed(Fault.LOCKED_OUT, Refusal.bad_expiry()) from None
        return Token(self.auth["access_token"], renew_from=renew_from if self._refresh_token(None) else None)

    def _token(self, body: Body, refresh_token: str) -> Token:
        self.check(body)
        refresh_token = body.text("data.refresh_token") or refresh_token
        token = Token(required(body, "data.access_token"), extra={"refresh_token": refresh_token})
        if not (seconds := body.text("data.expires_in") or "").isdecimal():
            return token
        now, life = self.clock.now(), int(seconds) * SECOND
        # An early refresh may give the same token again, with what is left of its life.
        renew_from = now + min(life * 9 // 10, max(life - _REFRESH_AHEAD, HOUR))
        return replace(token, expires=now + life, renew_from=renew_from if refresh_token else None)


VENDOR = Jushuitan
