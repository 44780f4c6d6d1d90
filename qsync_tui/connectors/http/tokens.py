"""Session tokens: one login for all requests in flight, saved where logins are rationed."""

import asyncio
from dataclasses import replace
from pathlib import Path

import msgspec

from qsync_tui.basics.text_files import replacing
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.connectors.dialect import Dialect, Send, Token
from qsync_tui.grammars.times import HOUR
from qsync_tui.wording.messages import Message, joined
from qsync_tui.wording.sentences.connection_sentences import Link
from qsync_tui.wording.sentences.vendor_sentences import Remedy


class Login:
    def __init__(self, dialect: Dialect, saved_at: Path) -> None:
        self._dialect = dialect
        self._path = saved_at
        self._lock = asyncio.Lock()
        self._token: Token | None = None
        self._rejected = False
        self._refusal: Message | None = None
        self._job: object = None
        if self._path.exists():
            try:
                self._adopt(msgspec.json.decode(self._path.read_bytes(), type=Token))
            except msgspec.DecodeError:
                self._path.unlink()

    @property
    def ready(self) -> bool:
        if not self._dialect.logs_in:
            return True
        token = self._token
        return bool(token and not self._rejected and (not token.expires or self._dialect.clock.now() < token.expires))

    @property
    def refused(self) -> bool:
        return self._refusal is not None

    async def token(self, send: Send) -> Token | None:
        if not self.ready or self._due():
            async with self._lock:
                if not self.ready:
                    await self._log_in(send)
                if token := self._due():
                    await self._renew(send, token)
        return self._token

    def _due(self) -> Token | None:
        token = self._token
        return token if token and token.renew_from and token.renew_from <= self._dialect.clock.now() else None

    async def _renew(self, send: Send, token: Token) -> None:
        try:
            self._keep(await self._dialect.renew(send, token))
        except CallFailed:
            now = self._dialect.clock.now()
            rest = min(HOUR, (token.expires - now) // 2) if token.expires else HOUR
            self._keep(replace(token, renew_from=now + max(rest, 1)))

    def begin(self, job: object, *, scheduled: bool) -> None:
        """A refused login stands for the rest of its job; where failures lock the account, until a person tries."""
        if job is not self._job and (self._dialect.retries_login or not scheduled):
            self._job = job
            self._refusal = None

    def reject(self, token: Token | None) -> None:
        """Another request may have replaced the token already; then there is nothing to do."""
        if token is self._token:
            self._rejected = True

    async def _log_in(self, send: Send) -> None:
        if self._refusal:
            raise CallFailed(Fault.LOCKED_OUT, self._refusal)
        try:
            token = await self._dialect.log_in(send, self._token)
        except CallFailed as failure:
            message = Link.login_failed(failure.said)
            passing = failure.fault in (Fault.BUSY, Fault.UNCLEAR) and self._dialect.retries_login
            if passing or failure.fault is Fault.UNSENT:
                raise CallFailed(Fault.UNSENT, message, wait=failure.wait) from None
            if failure.fault in (Fault.REFUSED, Fault.EXPIRED):  # as `LOCKED_OUT`, it has said what to do
                message = Remedy.after(message, Remedy.credentials(joined(self._dialect.credentials)))
            if not self._dialect.retries_login:
                message = Remedy.after(message, Remedy.login_by_hand())
            self._refusal = message
            raise CallFailed(Fault.LOCKED_OUT, message) from None
        self._keep(token)

    def _keep(self, token: Token) -> None:
        self._adopt(token)
        if self._dialect.keeps_token or "refresh_token" in token.extra:
            with replacing(self._path, 0o600) as scratch:
                scratch.write_bytes(msgspec.json.encode(token))

    def _adopt(self, token: Token) -> None:
        self._token = token
        self._rejected = False
        for secret in (token.value, *token.extra.values()):
            self._dialect.hide(secret)
