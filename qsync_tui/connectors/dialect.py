"""What differs from one system to the next: how it logs in, signs a request and reports an error."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from qsync_tui.basics.clock import Clock
from qsync_tui.config.settings import Connection, Errors
from qsync_tui.connectors.body import Body
from qsync_tui.connectors.call import Call, CallFailed, Fault
from qsync_tui.wording.messages import Sentence
from qsync_tui.wording.sentences.connection_sentences import Reply
from qsync_tui.wording.sentences.vendor_sentences import Remedy

# Sends one call exactly as given, unsigned and once, and returns the body of a 2xx reply.
Send = Callable[[Call], Awaitable[Body]]


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    expires: int | None = None  # epoch milliseconds; None lasts until the server turns it away
    extra: dict[str, str] = field(default_factory=dict, repr=False)
    renew_from: int | None = None  # from then on `renew` is tried, and the token serves until that works


@dataclass(frozen=True)
class Assumed:
    """What a preset takes for granted beyond its settings, for `qsync check --probe` to try."""

    number: str | None = None  # the field by which other systems know a row
    fields: tuple[str, ...] = ()  # others that the rows are said to have
    instead: tuple[str, ...] = ()  # presets that ask for the same rows in another way
    caveats: tuple[Sentence, ...] = ()  # what no reply can show


class Dialect:
    """A plain API without auth. Types of auth and vendors override what they need."""

    name: ClassVar[str] = "none"
    is_vendor: ClassVar[bool] = False
    credentials: ClassVar[tuple[str, ...]] = ()
    optional_credentials: ClassVar[tuple[str, ...]] = ()
    not_secret: ClassVar[tuple[str, ...]] = ()  # settings under `auth` that needn't be masked
    account: ClassVar[tuple[str, ...]] = ()  # settings under `auth` that tell one set of books on a host from another
    options: ClassVar[dict[str, tuple[Any, ...]]] = {}  # each option's values, the default first; `...` is any text
    defaults: ClassVar[dict[str, Any]] = {}  # connection settings, as the config would give them
    presets: ClassVar[dict[str, dict[str, Any]]] = {}  # strategy settings, likewise
    write_presets: ClassVar[dict[str, dict[str, Any]]] = {}  # delivery settings. `...` marks what the config must give
    assumed: ClassVar[dict[str, Assumed]] = {}  # by preset
    remedies: ClassVar[dict[str, Sentence]] = {}  # what to do, by an error's code or by words in its message
    waits: ClassVar[dict[str, int]] = {}  # how long to rest after a code that means "busy"
    logs_in: ClassVar[bool] = False
    keeps_token: ClassVar[bool] = False  # logins are rationed, so the token is saved across restarts
    retries_login: ClassVar[bool] = True  # False where failed logins lock the account

    def __init__(self, settings: Connection, auth: Mapping[str, str], clock: Clock, hide: Callable[[str], None]):
        self.settings = settings
        self.auth = auth
        self.clock = clock
        self.hide = hide  # registers a secret derived from the credentials

    def option(self, name: str) -> str:
        return self.settings.options.get(name, str(self.options[name][0]))

    async def log_in(self, send: Send, previous: Token | None) -> Token:
        raise NotImplementedError

    async def renew(self, send: Send, token: Token) -> Token:
        """Replaces a token that still works. A failure costs nothing, and it is tried again later."""
        return await self.log_in(send, token)

    def sign(self, call: Call, token: Token | None) -> Call:
        """Runs afresh for every attempt, after any wait."""
        return call

    def repair(self, content: bytes) -> bytes:
        """Makes valid JSON of a reply, for a vendor that doesn't send it."""
        return content

    def check(self, body: Body) -> None:
        """Raises `CallFailed` for an error inside a reply."""
        if self.settings.errors:
            self.check_code(body, self.settings.errors)

    def check_code(self, body: Body, errors: Errors) -> None:
        code = body.text(errors.code)
        if code in errors.ok:
            return
        if code is None:
            raise CallFailed(Fault.UNCLEAR, Reply.lacks_code(errors.code, body.excerpt))
        fault = _fault_of(code, errors)
        message = body.text(errors.message)
        failure = self.failure(fault, code, message)
        looks_like_success = code == "200" or not message
        if fault is Fault.REFUSED and looks_like_success and not self.is_vendor:
            failure.said = Remedy.after(failure.said, Remedy.may_be_success(code))
        raise failure

    def failure(self, fault: Fault, code: str, message: str | None) -> CallFailed:
        """The system's own error, with what to do about it where that is known."""
        said = Reply.error(code, message) if message else Reply.bare_error(code)
        by_words = (each for words, each in self.remedies.items() if not words.isdecimal() and words in (message or ""))
        if remedy := self.remedies.get(code) or next(by_words, None):
            said = Remedy.after(said, remedy())
        return CallFailed(fault, said, wait=self.waits.get(code) if fault is Fault.BUSY else None)

    def check_write(self, body: Body) -> None:
        """After `check`, for the reply to a write. Raises `CallFailed` unless it says that the row was saved."""


class Vendor(Dialect):
    is_vendor = True
    title: ClassVar[str] = ""
    # Few vendors publish their codes, but they all name these two causes alike.
    remedies = {"签名": Remedy.signature, "时间戳": Remedy.clock}


def _fault_of(code: str, errors: Errors) -> Fault:
    if code in errors.retry:
        # A server that broke down is worth trying again, but it may have acted first.
        return Fault.UNCLEAR if re.fullmatch(r"5\d\d|-1", code) else Fault.BUSY
    return Fault.EXPIRED if code in errors.reauth else Fault.REFUSED
