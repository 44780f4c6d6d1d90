"""Kingdee YXC (金蝶云星辰): every call signed by HMAC, and a two-step login that is rationed."""

import hmac
import secrets
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote

from qsync_tui.config.settings import Errors
from qsync_tui.connectors.auth import required
from qsync_tui.connectors.body import Body, items
from qsync_tui.connectors.call import Call, CallFailed, Fault, pairs
from qsync_tui.connectors.dialect import Assumed, Send, Token, Vendor
from qsync_tui.grammars.times import HOUR, MINUTE, SECOND
from qsync_tui.wording.messages import joined
from qsync_tui.wording.sentences.vendor_sentences import Refusal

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
    optional_credentials = not_secret = ("account_id",)
    account = ("outer_instance_id", "account_id")
    logs_in = keeps_token = True
    defaults = {
        "url": "https://api.kingdee.com",
        "timezone": "Asia/Shanghai",
        "rate_limit": "500/m",
        "errors": {
            "code": "errcode",
            "message": "description",
            "ok": [0],
            "retry": [2000002000],  # a system error
            "reauth": [1030002006],
        },
    }
    presets = {
        "materials": {
            "request": {
                "path": "/jdy/v2/bd/material",
                "query": {
                    "modify_start_time": "{{LAST_SYNC_TIME|ms}}",
                    "modify_end_time": "{{CURRENT_TIME|ms}}",
                    "enable": -1,  # all. Otherwise a disabled material looks missing, and would be sent again
                    "page": "{{PAGE}}",
                    "page_size": "{{PAGE_SIZE}}",
                },
            },
            "response": {"rows": "data.rows", "total": "data.count", "pages": "data.total_page"},
            "paging": {"size": 100, "max_size": 100},
            "key": "id",
            "window": {"step": "7d"},  # and no `time`: rows don't say when they were modified
        }
    }
    assumed = {"materials": Assumed("number", ("name",))}
    write_presets = {
        # With no `id` it creates, and doesn't upsert by number. With no `number` it may make one up.
        "material": {
            "request": {
                "method": "POST",
                "path": "/jdy/v2/bd/material",
                "json": {"number": ..., "name": ..., "base_unit_id": ..., "check_type": "1"},
            }
        }
    }
    _last_logins = (0, 0)

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        # Two logins a minute are allowed.
        await self.clock.sleep(max(self._last_logins[0] + MINUTE + SECOND - self.clock.now(), 0))
        # The app's secret rotates daily, so it is fetched for every login.
        book = self._our_book(await self._books(send))
        app_key, app_secret, domain = (required(book, name) for name in ("appKey", "appSecret", "domain"))
        query = {"app_key": app_key, "app_signature": mac(app_secret, app_key)}
        self.hide(query["app_signature"])
        self._last_logins = (self._last_logins[1], self.clock.now())
        body = await send(self.sign(Call("GET", f"{_LOGIN}/kingdee_auth_token", query), None))
        self.check(body)
        return Token(required(body, "data.app-token"), self.clock.now() + 23 * HOUR, {"router": domain})

    async def _books(self, send: Send) -> list[Body]:
        instance = {"outerInstanceId": self.auth["outer_instance_id"]}
        body = await send(self.sign(Call("POST", f"{_LOGIN}/push_app_authorize", instance, json={}), None))
        if body.text("errcode") is not None:
            self.check(body)
        else:
            self.check_code(body, Errors(code="code", message="msg" if body.text("msg") else "message", ok=["200"]))
        listed = body.raw("data")
        books = [Body(bytes(raw)) for raw in (items(listed) if listed else None) or []]
        for book in books:
            self.hide(book.text("appSecret") or "")
        return books

    def _our_book(self, books: list[Body]) -> Body:
        """Another book answers just as normally, with its own rows. So it is the only one that fits, or none."""
        fitting = list(filter(self._fits, books))
        if len(fitting) == 1:
            return fitting[0]
        names = [f"{book.text('accountId')} {book.text('accountName') or ''}".strip() for book in fitting or books]
        said = Refusal.several_books if fitting else Refusal.no_book
        raise CallFailed(Fault.LOCKED_OUT, said(joined(names or ["∅"])))

    def _fits(self, book: Body) -> bool:
        return (
            book.text("status") in ("1", None)
            and book.text("outerInstanceId") in (self.auth["outer_instance_id"], None)
            and self.auth.get("account_id") in (book.text("accountId"), None, "")
        )

    def sign(self, call: Call, token: Token | None) -> Call:
        nonce, timestamp = str(10**9 + secrets.randbelow(9 * 10**9)), str(self.clock.now())
        text = signed_text(call.method, f"/{call.path.lstrip('/')}", pairs(call.query), nonce, timestamp)
        headers = {
            "Content-Type": "application/json",  # for a GET too
            "X-Api-ClientID": self.auth["client_id"],
            "X-Api-Auth-Version": "2.0",
            "X-Api-TimeStamp": timestamp,
            "X-Api-Nonce": nonce,
            "X-Api-SignHeaders": "X-Api-TimeStamp,X-Api-Nonce",
            "X-Api-Signature": mac(self.auth["client_secret"], text),
        }
        if token:
            if "router" not in token.extra:  # saved by a release that took the first book listed
                raise CallFailed(Fault.EXPIRED, Refusal.book_unchecked())
            headers |= {"app-token": token.value, "X-GW-Router-Addr": token.extra["router"]}
        return replace(call, headers={**call.headers, **headers})


VENDOR = KingdeeYxc
