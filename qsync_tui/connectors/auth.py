"""The standard types of `auth`."""

from base64 import b64encode
from dataclasses import replace

from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Dialect, Send, Token
from qsync_tui.times import SECOND


def with_header(call: Call, name: str, value: str) -> Call:
    return replace(call, headers={**call.headers, name: value})


def expiry(now: int, seconds: str | None) -> int | None:
    """When to stop using a token that lasts `seconds`: a little early, so that it doesn't lapse in flight."""
    return now + int(seconds) * SECOND * 9 // 10 if seconds and seconds.isdecimal() else None


def required(body: Body, path: str) -> str:
    """A value that a login's reply must hold."""
    if not (value := body.text(path)):
        raise CallFailed(Fault.REFUSED, f"the reply has no {path}")
    return value


class Bearer(Dialect):
    name = "bearer"
    credentials = ("token",)

    def sign(self, call: Call, token: Token | None) -> Call:
        return with_header(call, "Authorization", f"Bearer {self.auth['token']}")


class Basic(Dialect):
    name = "basic"
    credentials = ("username", "password")

    def sign(self, call: Call, token: Token | None) -> Call:
        return _with_basic(self, call, self.auth["username"], self.auth["password"])


def _with_basic(dialect: Dialect, call: Call, user: str, password: str) -> Call:
    encoded = b64encode(f"{user}:{password}".encode()).decode()
    dialect.hide(encoded)
    return with_header(call, "Authorization", f"Basic {encoded}")


class Header(Dialect):
    name = "header"
    credentials = ("name", "value")
    not_secret = ("name",)

    def sign(self, call: Call, token: Token | None) -> Call:
        return with_header(call, self.auth["name"], self.auth["value"])


class Query(Header):
    name = "query"

    def sign(self, call: Call, token: Token | None) -> Call:
        return replace(call, query={**call.query, self.auth["name"]: self.auth["value"]})


class OAuth2(Dialect):
    """The client-credentials grant."""

    name = "oauth2"
    credentials = ("token_url", "client_id", "client_secret")
    optional_credentials = ("scope",)
    not_secret = ("token_url", "scope")
    options = {"client_auth": ("form", "basic")}
    logs_in = True

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        basic = self.option("client_auth") == "basic"
        names = ("scope",) if basic else ("scope", "client_id", "client_secret")
        form = {"grant_type": "client_credentials"} | {name: self.auth[name] for name in names if name in self.auth}
        call = Call("POST", self.auth["token_url"], form=form)
        body = await send(
            _with_basic(self, call, self.auth["client_id"], self.auth["client_secret"]) if basic else call
        )
        return Token(required(body, "access_token"), expiry(self.clock.now(), body.text("expires_in")))

    def sign(self, call: Call, token: Token | None) -> Call:
        return with_header(call, "Authorization", f"Bearer {token.value}") if token else call


STANDARD = (Dialect, Bearer, Basic, Header, Query, OAuth2)
