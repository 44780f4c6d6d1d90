"""The connections of one engine, kept open between jobs."""

import hashlib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx

from qsync_tui.clock import Clock
from qsync_tui.config import templates
from qsync_tui.config.checks import url_problem
from qsync_tui.config.model import Config, request_tree
from qsync_tui.config.settings import Request
from qsync_tui.connectors.lanes import Lanes, open_lanes
from qsync_tui.connectors.limits import Limits
from qsync_tui.connectors.registry import dialects
from qsync_tui.connectors.session import Link, Session
from qsync_tui.connectors.tokens import Login
from qsync_tui.connectors.wire import Wire
from qsync_tui.errors import UsageError
from qsync_tui.secrets import Secrets

_CREDENTIAL_WORDS = ("authorization", "cookie", "key", "password", "secret", "token")


class Pool:
    def __init__(self, clock: Clock, token_folder: Path, transport: httpx.AsyncBaseTransport | None = None) -> None:
        self._clock = clock
        self._token_folder = token_folder
        self._injected = Lanes(lambda: transport) if transport else None
        self._lanes: dict[tuple[str | None, ...], Lanes] = {}
        self._limits: dict[str, Limits] = {}
        self._links: dict[str, Link] = {}

    def session(self, config: Config, name: str, secrets: Secrets, *requests: Request, scheduled: bool) -> Session:
        """Fails now, before anything is sent, if a variable of the connection or of `requests` is not set."""
        for request in requests:
            _hide_credentials(request.headers, secrets)
            for text in templates.texts(request_tree(request)):
                secrets.expand(text)
        link = self._link(config, name, secrets)
        link.login.begin(secrets, scheduled=scheduled)
        return Session(config, name, link, secrets, self._clock, scheduled)

    def deferred_until(self, config: Config, name: str) -> int:
        return self._limits_of(config, name).deferred_until

    async def close(self) -> None:
        for lanes in self._lanes.values():
            await lanes.close()

    def _limits_of(self, config: Config, name: str) -> Limits:
        settings = config.settings.connections[name]
        identity = repr((name, settings.rate_limit, settings.concurrency))
        if identity not in self._limits:
            self._limits[identity] = Limits(settings.rate_limit, settings.concurrency, self._clock)
        return self._limits[identity]

    def _link(self, config: Config, name: str, secrets: Secrets) -> Link:
        settings = config.settings.connections[name]
        kind = dialects()[settings.dialect]
        url = secrets.expand(settings.url, secret=False)
        if problem := url_problem(url):
            raise UsageError(f"connections.{name}.url: {problem}")
        auth = {key: secrets.expand(value, secret=not key.endswith("url")) for key, value in settings.auth.items()}
        for key in auth.keys() - {"type", *kind.not_secret}:
            secrets.mask.add(auth[key])
        _hide_credentials(settings.headers, secrets)
        headers = {key: secrets.expand(value) for key, value in settings.headers.items()}
        proxy = settings.proxy and secrets.expand(settings.proxy)
        secrets.mask.add(unquote(urlsplit(proxy or "").password or ""))
        ca = settings.ca and str(config.resolve(secrets.expand(settings.ca, secret=False)))

        identity = repr((name, settings, url, auth, headers, proxy, ca))
        if identity not in self._links:
            if not self._injected and (name, ca, proxy) not in self._lanes:
                self._lanes[name, ca, proxy] = open_lanes(url, ca, proxy)
            wire = Wire(settings, url, headers, self._injected or self._lanes[name, ca, proxy], self._clock)
            dialect = kind(settings, auth, self._clock, secrets.mask.add)
            account = hashlib.sha256(repr((url, sorted(auth.items()))).encode()).hexdigest()[:16]
            login = Login(dialect, self._token_folder / f"{kind.name}-{account}.token")
            self._links[identity] = Link(wire, dialect, login, self._limits_of(config, name))
        return self._links[identity]


def _hide_credentials(headers: dict[str, str], secrets: Secrets) -> None:
    """A credential written straight into a header is a secret too."""
    for name, value in headers.items():
        if any(word in name.lower() for word in _CREDENTIAL_WORDS) and "{" not in str(value):
            secrets.mask.add(str(value).rpartition(" ")[2])
