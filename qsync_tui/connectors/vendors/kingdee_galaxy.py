"""Kingdee Cloud Galaxy (金蝶云星空): rows as bare lists, with an error in place of the first."""

import hashlib
import re
from base64 import b64decode, b64encode
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from qsync_tui.connectors.auth import required, with_header
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Assumed, Send, Token, Vendor
from qsync_tui.connectors.vendors.kingdee_yxc import mac, signed_text
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.times import SECOND
from qsync_tui.wording.sentences.connection_sentences import Reply
from qsync_tui.wording.sentences.vendor_sentences import Refusal, Remedy

_CHINESE = 2052
_GATEWAY_MASK = b"0054f397c6234378b09ca7d3e5debce7"
_GATEWAY_APP = re.compile(r"(.+)_([A-Za-z0-9+/]{32})")
# By `MsgCode`: a lost session, an exception, a database failure, a lock, the limit on calls.
_FAULTS = {"1": Fault.EXPIRED, "4": Fault.UNCLEAR, "6": Fault.UNCLEAR, "13": Fault.BUSY, "14": Fault.BUSY}
_LOST_SESSION = "会话信息已丢失"


def _path(operation: str) -> str:
    return f"/Kingdee.BOS.WebApi.ServicesStub.{operation}.common.kdsvc"


def login_signature(*parts: str) -> str:
    return hashlib.sha256("".join(sorted(parts)).encode()).hexdigest()


def gateway_key(tail: str) -> str:
    return b64encode(bytes(a ^ b for a, b in zip(b64decode(tail), _GATEWAY_MASK, strict=False))).decode()


def _bills(form: str, key: str, *columns: str) -> dict[str, Any]:
    query = {
        "FormId": form,
        "FieldKeys": "{{COLUMNS|join(',')}}",
        "FilterString": "FModifyDate>='{{LAST_SYNC_TIME|datetime}}' and FModifyDate<='{{CURRENT_TIME|datetime}}'",
        "OrderString": key,  # no order is promised without it
        "StartRow": "{{OFFSET}}",
        "Limit": "{{PAGE_SIZE}}",
        "TopRowCount": 0,
    }
    return {
        "request": {"path": _path("DynamicFormService.ExecuteBillQuery"), "json": {"data": query}},
        "response": {"columns": [key, *columns, "FModifyDate"]},
        "paging": {"size": 2000, "max_size": 2000},  # newer versions take 10,000
        "key": key,
        "time": "FModifyDate",
        "window": {"step": "7d"},
    }


class KingdeeGalaxy(Vendor):
    name = "kingdee_galaxy"
    title = "Kingdee Cloud Galaxy (金蝶云星空)"
    credentials = ("account_id", "user", "app_id", "app_secret")
    optional_credentials = ("organisation",)
    not_secret = ("account_id", "user", "organisation")
    account = ("account_id",)
    options = {"login": ("secret", "sign", "each_call")}
    logs_in = True
    defaults = {"timezone": "Asia/Shanghai"}
    remedies = Vendor.remedies | {"2": Remedy.user_permission, "9": Remedy.column}
    presets = {
        "materials": _bills("BD_MATERIAL", "FMATERIALID", "FNumber"),
        "sales_orders": _bills("SAL_SaleOrder", "FID", "FBillNo", "FCustId.FNumber"),
    }
    assumed = {"materials": Assumed("FNumber"), "sales_orders": Assumed("FBillNo")}

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        who, secret = [self.auth[name] for name in ("account_id", "user", "app_id")], self.auth["app_secret"]
        if self.option("login") == "each_call":
            return Token("")
        operation, proof = "LoginByAppSecret", list[str | int]([secret])
        if self.option("login") == "sign":
            seconds = self.clock.now() // SECOND
            operation, proof = "LoginBySign", [seconds, signature := login_signature(*who, str(seconds), secret)]
            self.hide(signature)
        body = await send(
            Call("POST", _path(f"AuthService.{operation}"), json={"parameters": [*who, *proof, _CHINESE]})
        )
        self.check(body)
        if (result := body.text("LoginResultType")) != "1":
            raise self.failure(Fault.REFUSED, f"LoginResultType {result}", body.text("Message"))
        return Token(required(body, "KDSVCSessionId"))

    def sign(self, call: Call, token: Token | None) -> Call:
        call = replace(call, method="POST")
        if token and token.value:
            return with_header(call, "kdservice-sessionid", token.value)
        return replace(call, headers={**call.headers, **self._app_headers(), **self._gateway_headers(call)})

    def _app_headers(self) -> dict[str, str]:
        auth = self.auth
        data = f"{auth['account_id']},{auth['user']},{_CHINESE},{auth.get('organisation', '0')}"
        self.hide(signature := mac(auth["app_secret"], auth["app_id"] + data))  # it never changes
        return {
            "X-Kd-Appkey": auth["app_id"],
            "X-Kd-Appdata": b64encode(data.encode()).decode(),
            "X-Kd-Signature": signature,
        }

    def _gateway_headers(self, call: Call) -> dict[str, str]:
        if not (app := _GATEWAY_APP.fullmatch(self.auth["app_id"])):
            raise CallFailed(Fault.LOCKED_OUT, Refusal.gateway_app())
        path = f"{urlsplit(self.settings.url).path.rstrip('/')}/{call.path.lstrip('/')}"
        seconds = str(self.clock.now() // SECOND)
        return {
            "X-Api-ClientID": app[1],
            "X-Api-Auth-Version": "2.0",
            "x-api-timestamp": seconds,
            "x-api-nonce": seconds,
            "x-api-signheaders": "x-api-timestamp,x-api-nonce",
            "X-Api-Signature": mac(gateway_key(app[2]), signed_text("POST", path, [], seconds, seconds)),
        }

    def check(self, body: Body) -> None:
        if body.content.lstrip().startswith(b"response_error:"):
            raise CallFailed(Fault.EXPIRED if _LOST_SESSION in body.excerpt else Fault.UNCLEAR, body.excerpt)
        if not body.content.strip():  # which can follow a save that worked
            raise CallFailed(Fault.UNCLEAR, Reply.empty())
        if (status := _status(body)) and (status.text("IsSuccess") or "").lower() != "true":
            raise self._refusal(status)

    def _refusal(self, status: Body) -> CallFailed:
        code = status.text("MsgCode") or "∅"
        message = "; ".join(exact_json.text_of(each) or "" for each in status.get("Errors[].Message") or [])
        fault = Fault.EXPIRED if _LOST_SESSION in message else _FAULTS.get(code, Fault.REFUSED)
        return self.failure(fault, code, message)

    def check_write(self, body: Body) -> None:
        if body.status == 204 or not _status(body):
            raise CallFailed(Fault.UNCLEAR, Reply.lacks("Result.ResponseStatus", body.excerpt))


def _status(body: Body) -> Body | None:
    """A path reads the same through a lone object, so this finds it in a save's reply as in a query's first row."""
    found = body.raw("0.0.Result.ResponseStatus")
    return None if found is None else Body(bytes(found))


VENDOR = KingdeeGalaxy
