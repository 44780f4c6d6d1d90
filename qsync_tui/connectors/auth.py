"""The standard types of `auth`."""

from base64 import b64encode
from dataclasses import replace
from datetime import UTC
from typing import Any
from urllib.parse import quote_plus

from qsync_tui.config import templates
from qsync_tui.config.settings import Errors
from qsync_tui.config.template_language import ZONE, RenderError
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Dialect, Send, Token
from qsync_tui.connectors.reply_claims import is_good, shape_of
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.times import SECOND
from qsync_tui.wording.sentences.connection_sentences import Reply


def with_header(call: Call, name: str, value: str) -> Call:
    return replace(call, headers={**call.headers, name: value})


def expiry(now: int, seconds: str | None) -> int | None:
    """When to stop using a token that lasts `seconds`: a little early, so that it doesn't lapse in flight."""
    return now + int(seconds) * SECOND * 9 // 10 if seconds and seconds.isdecimal() else None


def required(body: Body, path: str) -> str:
    """A value that a login's reply must hold."""
    if not (value := body.text(path)):
        raise CallFailed(Fault.REFUSED, Reply.lacks_only(path))
    return value


def _check_login(body: Body, described: Errors | None, token: str | None) -> None:
    """Shows the system's reason, and nothing else of the reply, which may hold a secret."""
    if body.text(token):  # a token at its path says that all went well
        return
    shape = shape_of(body.get(""), None, described)
    if not (shape.is_hollow or is_good(shape, {})):
        raise CallFailed(Fault.REFUSED, Reply.holds_error(shape))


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
    """The client-credentials grant, or the refresh grant where a `refresh_token` is given."""

    name = "oauth2"
    credentials = ("token_url", "client_id", "client_secret")
    optional_credentials = ("scope", "refresh_token")
    not_secret = ("token_url", "scope")
    options = {"client_auth": ("form", "basic")}
    logs_in = True

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        # A server may issue a new refresh token with each use, and void the old one.
        refresh = (previous and previous.extra.get("refresh_token")) or self.auth.get("refresh_token")
        body = await send(self._token_call(refresh))
        _check_login(body, None, "access_token")
        kept = {"refresh_token": body.text("refresh_token") or refresh} if refresh else {}
        return Token(required(body, "access_token"), expiry(self.clock.now(), body.text("expires_in")), kept)

    def _token_call(self, refresh: str | None) -> Call:
        grant = {"grant_type": "client_credentials"}
        if refresh:
            grant = {"grant_type": "refresh_token", "refresh_token": refresh}
        is_basic = self.option("client_auth") == "basic"
        names = ("scope",) if is_basic else ("scope", "client_id", "client_secret")
        form = grant | {name: self.auth[name] for name in names if name in self.auth}
        call = Call("POST", self.auth["token_url"], form=form)
        if not is_basic:
            return call
        client = (quote_plus(self.auth[name]) for name in ("client_id", "client_secret"))  # RFC 6749, 2.3.1
        return _with_basic(self, call, *client)

    def sign(self, call: Call, token: Token | None) -> Call:
        return with_header(call, "Authorization", f"Bearer {token.value}") if token else call


def _login_call(request: dict[str, Any]) -> Call:
    method = request.get("method") or ("POST" if request.keys() & {"json", "form"} else "GET")
    parts = (request.get("query") or {}, request.get("json"), request.get("form"), request.get("headers") or {})
    return Call(method.upper(), request.get("path", ""), *parts)


class OwnLogin(Dialect):
    """A system's own login. Its token goes in a header or the query; with no `token`, its cookie is the session."""

    name = "login"
    credentials = ("request",)
    optional_credentials = not_secret = ("token", "header", "query", "prefix", "expires_in")
    logs_in = True

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        request = exact_json.loads(self.auth["request"])
        try:
            body = await send(_login_call(request))
        except CallFailed as failure:
            if failure.status in (301, 302, 303) and "token" not in self.auth:  # a form leads on, with its cookie
                return Token("")
            raise
        if not (body.is_data or "token" in self.auth):
            return Token("")
        self._check_grant(body)
        return Token(self._token_in(body, request), expiry(self.clock.now(), body.text(self.auth.get("expires_in"))))

    def _check_grant(self, body: Body) -> None:
        if self.settings.errors and body.is_data and body.raw(self.settings.errors.code) is not None:
            self.check(body)
        _check_login(body, self.settings.errors, self.auth.get("token"))

    def _token_in(self, body: Body, request: dict[str, Any]) -> str:
        if "token" not in self.auth:
            return ""
        if not templates.is_template(self.auth["token"]):
            return required(body, self.auth["token"])
        variables = {"REPLY": body.get(""), "REQUEST": request, ZONE: self.settings.timezone or UTC}
        try:
            return exact_json.text_of(templates.evaluate(self.auth["token"], variables)) or ""
        except RenderError as error:
            raise CallFailed(Fault.REFUSED, error.said) from None

    def check(self, body: Body) -> None:
        # In place of the data, it is the login page. With any other error's status, it only explains that error.
        if body.is_web_page and (body.status < 300 or body.status == 403):
            raise CallFailed(Fault.EXPIRED, Reply.not_json(body.excerpt))
        super().check(body)

    def sign(self, call: Call, token: Token | None) -> Call:
        if not (token and token.value):
            return call
        if name := self.auth.get("query"):
            return replace(call, query={**call.query, name: token.value})
        prefix = self.auth.get("prefix", "" if "header" in self.auth else "Bearer")
        return with_header(call, self.auth.get("header", "Authorization"), f"{prefix.strip()} {token.value}".strip())


STANDARD = (Dialect, Bearer, Basic, Header, Query, OAuth2, OwnLogin)
