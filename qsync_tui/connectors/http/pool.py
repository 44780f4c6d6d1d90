"""The connections of one engine, kept open between jobs."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

from qsync_tui.basics.clock import Clock
from qsync_tui.basics.errors import UsageError
from qsync_tui.basics.secrets import Secrets
from qsync_tui.config import templates
from qsync_tui.config.checks import url_problem
from qsync_tui.config.model import Config
from qsync_tui.config.settings import Connection, Request
from qsync_tui.connectors.databases.logins import Account
from qsync_tui.connectors.http.rate_limits import Limits
from qsync_tui.connectors.http.session import Link, Session
from qsync_tui.connectors.http.tls import Tls
from qsync_tui.connectors.http.tokens import Login
from qsync_tui.connectors.registry import dialects
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.times import SECOND
from qsync_tui.wording.sentences.connection_sentences import Link as Say
from qsync_tui.wording.sentences.general_sentences import General

if TYPE_CHECKING:
    from httpx import AsyncBaseTransport

    from qsync_tui.connectors.http.wire import Wire

_LONGEST_CONNECT = 15 * SECOND
_CREDENTIAL_WORDS = ("authorization", "cookie", "key", "pass", "pwd", "secret", "token")


class Pool:
    def __init__(self, clock: Clock, token_folder: Path, transport: "AsyncBaseTransport | None" = None) -> None:
        self._clock = clock
        self._token_folder = token_folder
        self._injected = transport
        self._limits: dict[str, Limits] = {}
        self._links: dict[str, Link] = {}
        self.accounts: defaultdict[tuple[str, ...], Account] = defaultdict(Account)  # of databases

    def session(self, config: Config, name: str, secrets: Secrets, *requests: Request, scheduled: bool) -> Session:
        """Fails now, before anything is sent, if a variable of the connection or of `requests` is not set."""
        for request in requests:
            _hide_credentials(request.headers, secrets)
            _expanded(request.tree, secrets)
        link = self._link(config, name, secrets)
        link.login.begin(secrets, scheduled=scheduled)
        return Session(config, name, link, secrets, self._clock, scheduled)

    def deferred_until(self, config: Config, name: str) -> int:
        return self._limits_of(config, name).deferred_until

    async def close(self) -> None:
        for link in self._links.values():
            await link.wire.close()

    def _limits_of(self, config: Config, name: str) -> Limits:
        settings = config.settings.connections[name]
        identity = repr((name, settings.rate_limit, settings.concurrency))
        if identity not in self._limits:
            self._limits[identity] = Limits(settings.rate_limit, settings.concurrency, self._clock)
        return self._limits[identity]

    def _link(self, config: Config, name: str, secrets: Secrets) -> Link:
        settings = config.settings.connections[name]
        kind = dialects()[settings.dialect]
        url = _address(settings.url, secrets)
        if problem := url_problem(url):
            raise UsageError(General.labelled(f"connections.{name}.url", problem))
        auth = {key: _credential(key, value, secrets) for key, value in settings.auth.items()}
        for key in auth.keys() - {"type", "request", *kind.not_secret}:
            secrets.mask.add(auth[key])
        _hide_credentials(settings.headers, secrets)
        headers = _expanded(settings.headers, secrets)
        proxy = settings.proxy and _proxy(settings.proxy, secrets)
        tls = _tls(config, settings, secrets)
        identity = repr((name, settings, url, auth, headers, proxy, tls))
        if identity not in self._links:
            wire = self._wire(settings, url, headers, tls, proxy)
            dialect = kind(settings.model_copy(update={"url": url}), auth, self._clock, secrets.mask.add)
            account = hashlib.sha256(repr((url, sorted(auth.items()))).encode()).hexdigest()[:16]
            login = Login(dialect, self._token_folder / f"{kind.name}-{account}.token")
            self._links[identity] = Link(wire, dialect, login, self._limits_of(config, name))
        return self._links[identity]

    def _wire(self, settings: Connection, url: str, headers: dict[str, str], tls: Tls, proxy: str | None) -> "Wire":
        # These are slow to load, and many commands ask nothing of any host.
        from qsync_tui.connectors.http.transport import Network
        from qsync_tui.connectors.http.wire import Wire

        connect_seconds = min(settings.timeout / 2, _LONGEST_CONNECT) / SECOND
        transport = self._injected or Network(tls.context(), proxy, connect_seconds)
        return Wire(settings, url, headers, transport, self._clock)


def _address(written: str, secrets: Secrets) -> str:
    _hide_credentials(dict(parse_qsl(written.partition("?")[2])), secrets)
    return secrets.expand_address(written)


def _proxy(written: str, secrets: Secrets) -> str:
    proxy = secrets.expand(written)
    if not (proxy.startswith(("http://", "https://")) and urlsplit(proxy).hostname):
        raise UsageError(Say.bad_proxy())
    secrets.mask.add(unquote(urlsplit(proxy).password or ""))
    return proxy


def _tls(config: Config, settings: Connection, secrets: Secrets) -> Tls:
    def file(written: str | None) -> str | None:
        return written and str(config.resolve(secrets.expand(written, secret=False)))

    if not (client := settings.client_certificate):
        return Tls(file(settings.ca), old=settings.old_tls)
    password = secrets.expand(client.password)
    secrets.mask.add(password)
    return Tls(file(settings.ca), file(client.file), file(client.key), password, settings.old_tls)


def _credential(name: str, value: Any, secrets: Secrets) -> str:
    """A login's request is passed on as JSON text."""
    if isinstance(value, str):
        return _address(value, secrets) if name.endswith("url") else secrets.expand(value)
    _hide_credentials(exact_json.leaves(value), secrets)
    return exact_json.dumps(_expanded(value, secrets))


def _expanded(tree: Any, secrets: Secrets) -> Any:
    if isinstance(tree, dict):
        return {name: _expanded(item, secrets) for name, item in tree.items()}
    if isinstance(tree, list):
        return [_expanded(item, secrets) for item in tree]
    return secrets.expand(tree) if isinstance(tree, str) else tree


def _hide_credentials(fields: dict[str, Any], secrets: Secrets) -> None:
    """A credential written straight into a header or a login is a secret too."""
    for name, value in fields.items():
        if any(word in name.lower() for word in _CREDENTIAL_WORDS) and not templates.is_template(str(value)):
            secrets.mask.add("" if "${" in str(value) else str(value).rpartition(" ")[2])
