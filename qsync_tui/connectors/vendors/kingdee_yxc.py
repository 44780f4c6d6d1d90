"""Kingdee YXC (金蝶云星辰): every call signed by HMAC, and a two-step login that is rationed."""

import hmac
import secrets
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote

from qsync_tui.connectors.auth import required
from qsync_tui.connectors.call import Call, pairs
from qsync_tui.connectors.dialect import Send, Token, Vendor
from qsync_tui.times import HOUR, MINUTE, SECOND

_LOGIN = "/jdyconnector/app_management"


def mac(key: str, text: str) -> str:
    return b64encode(hmac.new(key.encode(), text.encode(), "sha256").hexdigest().encode()).decode()


def signed_text(method: str, path: str, query: Iterable[tuple[str, str]], nonce: str, timestamp: str) -> str:
    twice = "&".join(f"{name}={quote(quote(value, safe=''), safe='')}" for name, value in sorted(query))
    return f"{method}\n{quote(path, safe='')}\n{twice}\nx-api-nonce:{nonce}\nx-api-timestamp:{timestamp}\n"


class KingdeeYxc(Vendor):
    name = "kingdee_yxc"
    title = "Kingdee YXC (金蝶云星辰)"
    credentials = ("client_id", "client_secret", "outer_instance_id")
    logs_in = keeps_token = True
    defaults = {
        "url": "https://api.kingdee.com",
        "timezone": "Asia/Shanghai",
        "rate_limit": "500/m",
        "errors": {"code": "errcode", "message": "description", "ok": [0], "reauth": [1030002006]},
    }
    presets = {
        "materials": {
            "request": {
                "path": "/jdy/v2/bd/material",
                "query": {
                    "modify_start_time": "{{LAST_SYNC_TIME|ms}}",
                    "modify_end_time": "{{CURRENT_TIME|ms}}",
                    "page": "{{PAGE}}",
                    "page_size": "{{PAGE_SIZE}}",
                },
            },
            "response": {"rows": "data.rows", "total": "data.count", "pages": "data.total_page"},
            "paging": {"size": 100, "max_size": 100},
            "key": "number",
            "window": {"step": "7d"},  # and no `time`: rows don't say when they were modified
        }
    }
    _last_logins = (0, 0)

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        # Two logins a minute are allowed.
        await self.clock.sleep(max(self._last_logins[0] + MINUTE + SECOND - self.clock.now(), 0))
        # The app's secret rotates daily, so it is fetched for every login.
        instance = {"outerInstanceId": self.auth["outer_instance_id"]}
        body = await send(self.sign(Call("POST", f"{_LOGIN}/push_app_authorize", instance), None))
        if body.raw("errcode") is not None:
            self.check(body)
        app_key, app_secret, domain = (required(body, f"data.0.{name}") for name in ("appKey", "appSecret", "domain"))
        query = {"app_key": app_key, "app_signature": mac(app_secret, app_key)}
        self.hide(app_secret)
        self.hide(query["app_signature"])
        self._last_logins = (self._last_logins[1], self.clock.now())
        body = await send(self.sign(Call("GET", f"{_LOGIN}/kingdee_auth_token", query), None))
        self.check(body)
        return Token(required(body, "data.app-token"), self.clock.now() + 23 * HOUR, {"domain": domain})

    def sign(self, call: Call, token: Token | None) -> Call:
        nonce, timestamp = str(10**9 + secrets.randbelow(9 * 10**9)), str(self.clock.now())
        text = signed_text(call.method, f"/{call.path.lstrip('/')}", pairs(call.query), nonce, timestamp)
        headers = {
            "X-Api-ClientID": self.auth["client_id"],
            "X-Api-Auth-Version": "2.0",
            "X-Api-TimeStamp": timestamp,
            "X-Api-Nonce": nonce,
            "X-Api-SignHeaders": "X-Api-TimeStamp,X-Api-Nonce",
            "X-Api-Signature": mac(self.auth["client_secret"], text),
        }
        if token:
            headers |= {"app-token": token.value, "X-GW-Router-Addr": token.extra["domain"]}
        return replace(call, headers={**call.headers, **headers})


VENDOR = KingdeeYxc
