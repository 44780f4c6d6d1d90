"""One job's use of a connection: limits, login, signing and retries around each call."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from qsync_tui.clock import Clock
from qsync_tui.config import templates
from qsync_tui.config.model import Config
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.connectors.dialect import Dialect
from qsync_tui.connectors.limits import Limits
from qsync_tui.connectors.tokens import Login
from qsync_tui.connectors.wire import Wire
from qsync_tui.secrets import Secrets
from qsync_tui.times import MINUTE, SECOND, local, show_time

_Parsed = TypeVar("_Parsed")

LONGEST_WAIT = 5 * MINUTE  # a server that asks for longer has its work deferred
_BACKOFF = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.25)
_STOP_RETRYING_AFTER = 4  # calls in a row that outlasted their retries: the system is down
_STOP_CALLING_AFTER = 12  # calls in a row that got no reply at all
_DECODE_ASIDE = 256 << 10  # bytes; a larger reply would hold up the engine's socket
_LONGEST_MESSAGE = 400


class QuietHours(Exception):
    """Scheduled work reached its connection's quiet hours."""


@dataclass(frozen=True)
class Link:
    """What all jobs with the same settings and credentials share."""

    wire: Wire
    dialect: Dialect
    login: Login
    limits: Limits


@dataclass(frozen=True)
class Write:
    announce: Callable[[], Awaitable[None]]  # awaited just before each attempt leaves
    idempotent: bool


@dataclass
class Traffic:
    requests: int = 0
    errors: int = 0
    milliseconds: int = 0

    def tallies(self) -> dict[str, int]:
        return {"requests": self.requests, "errors": self.errors, "latency": self.milliseconds // (self.requests or 1)}


def is_quiet(config: Config, connection: str, now: int) -> bool:
    moment = local(now, config.zone)
    hours = config.settings.connections[connection].quiet_hours
    return any(span.holds(moment.hour * 60 + moment.minute) for span in hours)


class Session:
    def __init__(self, config: Config, name: str, link: Link, secrets: Secrets, clock: Clock, scheduled: bool) -> None:
        self.settings = config.settings.connections[name]
        self.wire = link.wire
        self.mask = secrets.mask
        self.traffic = Traffic()
        self.variables: dict[str, Any] = {
            templates.SECRET: secrets.value,
            templates.MAPPINGS: config.mappings,
            templates.ZONE: config.connection_zone(name),
        }
        self._config, self._name, self._link, self._clock, self._scheduled = config, name, link, clock, scheduled
        self._deferred_until = link.limits.deferred_until if scheduled else 0  # an operator may always try
        self._exhausted = self._unanswered = self._answered = 0
        self._last_failure = ""

    async def call(self, call: Call, parse: Callable[[Body], _Parsed], write: Write | None = None) -> _Parsed:
        """Raises `CallFailed`. A write that isn't idempotent is retried only if it surely had no effect."""
        attempt = partial(self._attempt_logged_in, call, parse, write)
        try:
            parsed = await attempt()
        except CallFailed as failure:  # setting up retries for every call would cost a twentieth of a pull
            parsed = await self._retry(attempt, failure, repeatable=write is None or write.idempotent)
        self._exhausted = 0
        return parsed

    async def _retry(self, attempt: Callable[[], Awaitable[_Parsed]], first: CallFailed, repeatable: bool) -> _Parsed:
        retried = {Fault.UNSENT, Fault.BUSY, *([Fault.UNCLEAR] if repeatable else [])}
        retrying = AsyncRetrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, CallFailed) and error.fault in retried and not self._barred()
            ),
            stop=stop_after_attempt(1 if self._exhausted >= _STOP_RETRYING_AFTER else self.settings.retries + 1),
            wait=_wait,
            sleep=lambda seconds: self._clock.sleep(seconds * SECOND),
            reraise=True,
        )
        try:
            async for each in retrying:
                with each:
                    if each.retry_state.attempt_number == 1:
                        raise first
                    parsed = await attempt()
        except CallFailed as failure:
            self._exhausted += failure.fault in retried
            message = " ".join(self.mask(failure.message).split())
            failure.message = message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}…"
            raise failure from None
        return parsed

    def _barred(self) -> str | None:
        if self._clock.now() < self._deferred_until:
            return f"deferred: the server asked to wait until {show_time(self._deferred_until, self._config.zone)}"
        if self._unanswered >= _STOP_CALLING_AFTER * (self.settings.retries + 1):
            return f"not tried, as the server stopped answering: {self._last_failure}"
        return None

    async def _attempt_logged_in(self, call: Call, parse: Callable[[Body], _Parsed], write: Write | None) -> _Parsed:
        """Logs in again once, and further only while the fresh tokens do work for other requests."""
        for attempt in range(self.settings.retries + 1):
            answered = self._answered
            try:
                return await self._attempt(call, parse, write)
            except CallFailed as failure:
                hopeless = attempt > 0 and answered == self._answered
                if failure.fault is not Fault.EXPIRED or not self._link.dialect.logs_in or hopeless:
                    raise
        return await self._attempt(call, parse, write)

    async def _attempt(self, call: Call, parse: Callable[[Body], _Parsed], write: Write | None) -> _Parsed:
        link, token = self._link, None
        try:
            async with link.limits.slots:
                await link.login.token(self._send_login)
                await self._turn()
                token = await link.login.token(self._send_login)  # the first may have lapsed during the wait
                if write:
                    await write.announce()
                body = await self._exchange(link.dialect.sign(call, token), redirects=write is None)
            if len(body.content) > _DECODE_ASIDE:
                return await asyncio.to_thread(self._checked, body, parse)
            return self._checked(body, parse)
        except CallFailed as failure:
            self._explain_status(failure)
            self.traffic.errors += failure.fault is not Fault.EXPIRED or not link.dialect.logs_in
            if failure.fault is Fault.EXPIRED:
                link.login.reject(token)
            self._obey(failure)
            raise

    def _checked(self, body: Body, parse: Callable[[Body], _Parsed]) -> _Parsed:
        self._link.dialect.check(body)
        self._answered += 1
        return parse(body)

    def _explain_status(self, failure: CallFailed) -> None:
        """A 4xx may carry the vendor's own code for "busy" or "log in again"."""
        if failure.fault is not Fault.REFUSED or not failure.content:
            return
        try:
            self._link.dialect.check(Body(failure.content))
        except CallFailed as inner:
            if inner.fault in (Fault.BUSY, Fault.EXPIRED, Fault.REFUSED):
                failure.fault, failure.wait = inner.fault, failure.wait or inner.wait
                failure.message = f"HTTP {failure.status}, {inner.message}"

    def _obey(self, failure: CallFailed) -> None:
        if failure.wait and failure.wait > LONGEST_WAIT:
            self._deferred_until = self._link.limits.deferred_until = self._clock.now() + int(failure.wait)
            failure.message = f"{self._barred()} ({failure.message})"
        elif failure.wait:
            self._link.limits.hold_back(failure.wait)

    async def _turn(self) -> None:
        if not self._barred():
            await self._link.limits.turn()
        if reason := self._barred():
            raise CallFailed(Fault.UNSENT, reason)
        if self._scheduled and is_quiet(self._config, self._name, self._clock.now()):
            raise QuietHours

    async def _send_login(self, call: Call) -> Body:
        await self._turn()
        return await self._exchange(call, redirects=False)

    async def _exchange(self, call: Call, *, redirects: bool) -> Body:
        began = self._clock.monotonic()
        self.traffic.requests += 1
        try:
            status, content = await self.wire.exchange(call, redirects=redirects)
        except CallFailed as failure:
            silent = failure.status is None and failure.fault in (Fault.UNSENT, Fault.UNCLEAR)
            weight = self.settings.retries + 1 if self._exhausted >= _STOP_RETRYING_AFTER else 1
            self._unanswered = self._unanswered + weight if silent else 0
            self._last_failure = failure.message
            raise
        finally:
            self.traffic.milliseconds += self._clock.monotonic() - began
        self._unanswered = 0
        return Body(self._link.dialect.repair(content), status)


def _wait(state: RetryCallState) -> float:
    failure = state.outcome and state.outcome.exception()
    # The connection's limits already hold back for as long as the server asked.
    return 0 if isinstance(failure, CallFailed) and failure.wait else _BACKOFF(state)
