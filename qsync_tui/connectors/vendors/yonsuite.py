"""YonSuite (用友): hosts that depend on the tenant, a token in the query, and errors in HTTP 200."""

import hmac
from base64 import b64encode
from dataclasses import replace
from urllib.parse import urlsplit

from qsync_tui.config.settings import Errors
from qsync_tui.connectors.auth import expiry, required
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Assumed, Send, Token, Vendor
from qsync_tui.grammars.times import SECOND
from qsync_tui.wording.sentences.vendor_sentences import Refusal, Remedy

_THROTTLED = ("310032", "310039", "310042", "310046")
_SAVED_BEFORE = ("100004", "10004")  # a repeated `resubmitCheckKey`
_BAD_TOKEN = "非法token"


def signature(secret: str, app_key: str, timestamp: int) -> str:
    return b64encode(hmac.digest(secret.encode(), f"appKey{app_key}timestamp{timestamp}".encode(), "sha256")).decode()


class YonSuite(Vendor):
    name = "yonsuite"
    title = "YonSuite (用友)"
    credentials = ("tenant_id", "app_key", "app_secret")
    optional_credentials = ("token_url",)  # with it, `url` is the tenant's own gateway
    not_secret = ("tenant_id", "token_url")
    account = ("tenant_id",)
    logs_in = True
    defaults = {
        "url": "https://apigateway.yonyoucloud.com",  # which only says where the tenant is
        "timezone": "Asia/Shanghai",
        "rate_limit": "60/m",
        "errors": {
            "code": "code",
            "message": "message",
            "ok": [200],  # 0 is a failure
            "retry": [*_THROTTLED, 310504, 202],  # timed out; still working
            "reauth": [310036, 1090003500065],  # a bad token; an expired one
        },
    }
    remedies = Vendor.remedies | {"310037": Remedy.permission}
    waits = dict.fromkeys(_THROTTLED, 15 * SECOND)
    presets = {
        "sales_orders": {
            "request": {
                "path": "/yonbip/sd/voucherorder/list",
                "json": {
                    "pageIndex": "{{PAGE}}",
                    "pageSize": "{{PAGE_SIZE}}",
                    "isSum": True,  # or each order comes once for each line
                    "queryOrders": [{"field": "id", "order": "asc"}],
                    "simpleVOs": [
                        {
                            "field": "pubts",
                            "op": "between",
                            "value1": "{{LAST_SYNC_TIME|datetime}}",
                            "value2": "{{CURRENT_TIME|datetime}}",
                        }
                    ],
                },
            },
            "response": {
                "rows": "data.recordList",
                "total": "data.recordCount",
                "pages": "data.pageCount",
                "absent_is_empty": True,
            },
            "paging": {"size": 500, "max_size": 500},
            "key": "id",
            "time": "pubts",
            "window": {"step": "7d"},
        }
    }
    assumed = {"sales_orders": Assumed("code", ("payMoney", "vouchdate"))}

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        token_url, gateway = await self._hosts(send)
        key, now = self.auth["app_key"], self.clock.now()
        query = {"appKey": key, "timestamp": now, "signature": signature(self.auth["app_secret"], key, now)}
        self.hide(str(query["signature"]))
        path = f"{token_url.rstrip('/')}/open-auth/selfAppAuth/base/v1/getAccessToken"
        body = self._granted(await send(Call("GET", path, query)))
        return Token(required(body, "data.access_token"), expiry(now, body.text("data.expire")), {"gateway": gateway})

    async def _hosts(self, send: Send) -> tuple[str, str]:
        if "token_url" in self.auth:
            return self.auth["token_url"], self.settings.url
        call = Call("GET", "/open-auth/dataCenter/getGatewayAddress", {"tenantId": self.auth["tenant_id"]})
        body = self._granted(await send(call))
        return self._trusted(required(body, "data.tokenUrl")), self._trusted(required(body, "data.gatewayUrl"))

    def _granted(self, body: Body) -> Body:
        self.check_code(body, Errors(code="code", message="message", ok=["00000"], retry=[*_THROTTLED]))
        return body

    def _trusted(self, address: str) -> str:
        """Credentials go only to the configured host, or to the vendor's own."""
        try:
            named = urlsplit(address)
            is_vendors = named.scheme == "https" and (named.hostname or "").endswith(".yonyoucloud.com")
            if is_vendors or named[:2] == urlsplit(self.settings.url)[:2]:
                return address
        except ValueError:
            pass
        raise CallFailed(Fault.LOCKED_OUT, Refusal.foreign_host(address))

    def sign(self, call: Call, token: Token | None) -> Call:
        assert token
        path = f"{token.extra['gateway'].rstrip('/')}/{call.path.lstrip('/')}"
        return replace(call, path=path, query={**call.query, "access_token": token.value})

    def check(self, body: Body) -> None:
        if body.content.strip(b'" \r\n').startswith(_BAD_TOKEN.encode()):
            raise CallFailed(Fault.EXPIRED, _BAD_TOKEN)
        if not (body.text("code") in _SAVED_BEFORE and body.text("data.id")):
            super().check(body)

    def check_write(self, body: Body) -> None:
        if body.status != 204 and body.text("data.failCount") not in (None, "0"):
            raise CallFailed(Fault.REFUSED, Refusal.row_refused(body.text("data")))


VENDOR = YonSuite
