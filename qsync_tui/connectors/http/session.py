"""One job's use of a connection: limits, login, signing and retries around each call."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from qsync_tui.basics.clock import Clock
from qsync_tui.basics.secrets import Secrets
from qsync_tui.config.model import Config
from qsync_tui.config.template_language import MAPPINGS, SECRET, ZONE
from qsync_tui.connectors.body import Body, http_time
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Dialect
from qsync_tui.connectors.http.rate_limits import Limits
from qsync_tui.connectors.http.tokens import Login
from qsync_tui.connectors.source import Traffic
from qsync_tui.grammars.times import MINUTE, SECOND, local, show_time
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.connection_sentences import Link as Say
from qsync_tui.wording.sentences.connection_sentences import Reply

if TYPE_CHECKING:
    from qsync_tui.connectors.http.wire import Wire

_Parsed = TypeVar("_Parsed")

LONGEST_WAIT = 5 * MINUTE  # a server that asks for longer has its work deferred
_STOP_RETRYING_AFTER = 4  # calls in a row that outlasted their retries: the system is down
_STOP_CALLING_AFTER = 12  # calls in a row that got no reply at all
_DECODE_ASIDE = 256 << 10  # bytes; a larger reply would hold up the engine's socket
_PASSING = frozenset({Fault.UNSENT, Fault.BUSY, Fault.UNCLEAR})


class QuietHours(Exception):
    """Scheduled work reached its connection's quiet hours."""


@dataclass(frozen=True)
class Link:
    """What all jobs with the same settings and credentials share."""

    wire: "Wire"
    dialect: Dialect
    login: Login
    limits: Limits


@dataclass(frozen=True)
class Write:
    announce: Callable[[], Awaitable[None]]  # awaited just before each attempt leaves
    idempotent: bool


def is_quiet(config: Config, connection: str, now: int) -> bool:
    moment = local(now, config.zone)
    hours = config.settings.connections[connection].quiet_hours
    return any(span.holds(moment.hour * 60 + moment.minute) for span in hours)


def surroundings(config: Config, connection: str | None, secrets: Secrets) -> dict[str, Any]:
    """What every template of a connection may use."""
    return {SECRET: secrets.value, MAPPINGS: config.mappings, ZONE: config.connection_zone(connection)}


def _faults_to_retry(*, once: bool, may_fail: bool) -> frozenset[Fault]:
    if once:
        return frozenset({Fault.UNSENT})
    return _PASSING - {Fault.UNCLEAR} if may_fail else _PASSING


class Session:
    def __init__(self, config: Config, name: str, link: Link, secrets: Secrets, clock: Clock, scheduled: bool) -> None:
        self.settings = config.settings.connections[name]
        self.wire = link.wire
        self.dialect = link.dialect
        self.login = link.login
        self.clock = clock
        self.mask = secrets.mask
        self.traffic = Traffic()
        self.retries = self.settings.retries
        self.variables = surroundings(config, name, secrets)
        self.replies = 0  # with a status of 2xx
        self._config = config
        self._name = name
        self._link = link
        self._scheduled = scheduled
        self._deferred_until = link.limits.deferred_until if scheduled else 0  # an operator may always try
        self._exhausted = self._unanswered = self._answered = 0
        self._last_failure = Say.broke("")

    async def call(
        self, call: Call, parse: Callable[[Body], _Parsed], write: Write | None = None, *, may_fail: bool = False
    ) -> _Parsed:
        """Raises `CallFailed`. A write that isn't idempotent is tried again only if it never left this machine."""
        once = write is not None and not write.idempotent
        attempt = self._attempt if once else self._attempt_logged_in
        retried = _faults_to_retry(once=once, may_fail=may_fail)
        attempts = 0
        while True:
            try:
                parsed = await attempt(call, parse, write)
            except CallFailed as failure:
                self.traffic.errors += not may_fail
                attempts += 1
                if failure.fault not in retried or attempts > self._retries_allowed():
                    self._exhausted += failure.fault in retried
                    raise failure.masked(self.mask) from None
                if not failure.wait:  # else the connection's limits hold back, for as long as the server asked
                    await self.clock.sleep(min(SECOND // 4 << attempts, 30 * SECOND) + random.randrange(250))
            else:
                self._exhausted = 0
                return parsed

    def _retries_allowed(self) -> int:
        return 0 if self._exhausted >= _STOP_RETRYING_AFTER or self._barred() else self.retries

    def _barred(self) -> Message | None:
        if self.clock.now() < self._deferred_until:
            return Say.deferred(show_time(self._deferred_until, self._config.zone))
        if self._unanswered >= _STOP_CALLING_AFTER * (self.retries + 1):
            return Say.not_tried(self._last_failure)
        return None

    async def _attempt_logged_in(self, call: Call, parse: Callable[[Body], _Parsed], write: Write | None) -> _Parsed:
        """Logs in again once, and further only while the fresh tokens do work for other requests."""
        for attempt in range(self.retries + 1):
            answered = self._answered
            try:
                return await self._attempt(call, parse, write)
            except CallFailed as failure:
                hopeless = attempt > 0 and answered == self._answered
                if failure.fault is not Fault.EXPIRED or not self.dialect.logs_in or hopeless:
                    raise
        return await self._attempt(call, parse, write)

    async def _attempt(self, call: Call, parse: Callable[[Body], _Parsed], write: Write | None) -> _Parsed:
        link, token = self._link, None
        try:
            async with link.limits.slots:
                await link.login.token(self._send_login)
                await self._turn()
                token = await link.login.token(self._send_login)  # the first may have lapsed during the wait
                signed = link.dialect.sign(call, token)
                if write:
                    await write.announce()
                body = await self._exchange(signed, redirects=write is None)
            if len(body.content) > _DECODE_ASIDE:
                return await asyncio.to_thread(self._checked, body, parse, write)
            return self._checked(body, parse, write)
        except CallFailed as failure:
            self._explain_status(failure)
            if failure.fault is Fault.EXPIRED:
                link.login.reject(token)
            self._obey(failure)
            raise

    def _checked(self, body: Body, parse: Callable[[Body], _Parsed], write: Write | None) -> _Parsed:
        if body.status != 204:  # "no content" has no code to check
            self.dialect.check(body)
        if write:
            self.dialect.check_write(body)
        self._answered += 1
        return parse(body)

    def _explain_status(self, failure: CallFailed) -> None:
        """A 4xx may carry the vendor's own code for "busy" or "log in again"."""
        if failure.fault is not Fault.REFUSED or not failure.content:
            return
        try:
            self.dialect.check(Body(failure.content, failure.status or 0))
        except CallFailed as inner:
            if inner.fault in (Fault.BUSY, Fault.EXPIRED, Fault.REFUSED):
                failure.fault, failure.wait = inner.fault, failure.wait or inner.wait
                failure.said = Reply.status(str(failure.status), inner.said)

    def _obey(self, failure: CallFailed) -> None:
        if failure.wait and failure.wait > LONGEST_WAIT:
            self._deferred_until = self._link.limits.deferred_until = self.clock.now() + int(failure.wait)
            failure.said = Say.because(self._barred(), failure.said)
        elif failure.wait:
            self._link.limits.hold_back(failure.wait)

    async def _turn(self) -> None:
        if not self._barred():
            await self._link.limits.turn()
        if reason := self._barred():
            raise CallFailed(Fault.UNSENT, reason)
        if self._scheduled and is_quiet(self._config, self._name, self.clock.now()):
            raise QuietHours

    async def _send_login(self, call: Call) -> Body:
        await self._turn()
        return await self._exchange(call, redirects=False)

    async def _exchange(self, call: Call, *, redirects: bool) -> Body:
        began = self.clock.monotonic()
        self.traffic.requests += 1
        try:
            body = await self.wire.exchange(call, redirects=redirects)
        except CallFailed as failure:
            silent = failure.status is None and failure.fault in (Fault.UNSENT, Fault.UNCLEAR)
            weight = self.retries + 1 if self._exhausted >= _STOP_RETRYING_AFTER else 1
            self._unanswered = self._unanswered + weight if silent else 0
            self._last_failure = failure.said
            self.traffic.server_time = failure.server_time
            raise
        finally:
            self.traffic.milliseconds += self.clock.monotonic() - began
        self._unanswered = 0
        self.replies += 1
        self.traffic.server_time = http_time(body.headers.get("date", ""))
        body.content = self.dialect.repair(body.content)
        return body
