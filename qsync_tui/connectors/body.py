"""A reply as JSON, opened only as far as asked, so that rows keep their bytes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import lru_cache
from itertools import takewhile
from typing import Any

import msgspec

from qsync_tui.basics import limits
from qsync_tui.connectors.call import CallFailed, Fault
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.field_paths import EACH, dig, steps_of
from qsync_tui.grammars.times import to_ms
from qsync_tui.wording.sentences.connection_sentences import Reply

_ONE_LEVEL = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw] | str)
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_WEB_PAGE = re.compile(rb"(?is)\s*(?:<(?:!--|\?)[^>]*>\s*)*<(?:!doctype\s+html|html|head|meta|script)[\s>]")
_FIRST_BYTES = 64
_ONE_KIND_OF_BRACKET = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'{}[]"'))


class Body:
    def __init__(
        self, content: bytes, status: int = 200, headers: Mapping[str, str] | None = None, *, is_utf8: bool = False
    ) -> None:
        """The names of `headers` are in lower case. Unless `is_utf8`, XML may declare another encoding."""
        self.content = content
        self._is_utf8 = is_utf8
        self.status = status
        self.headers = headers or {}
        self.is_xml = False
        self._whole: msgspec.Raw | None = None
        self._levels: dict[int, tuple[msgspec.Raw, Any]] = {}

    @property
    def whole(self) -> msgspec.Raw:
        """Valid JSON, whatever the reply was."""
        if self._whole is None:
            try:
                self._whole = self._strict_or_lenient(self.content)
            except RecursionError:
                raise CallFailed(Fault.UNUSABLE, Reply.too_deep(limits.NESTING)) from None
            except UnicodeDecodeError:
                raise CallFailed(Fault.UNCLEAR, Reply.not_text("UTF-8")) from None
            except ValueError:
                said = Reply.not_json(self.excerpt) if self.content.strip() else Reply.empty()
                raise CallFailed(Fault.UNCLEAR, said) from None
        return self._whole

    def _strict_or_lenient(self, content: bytes) -> msgspec.Raw:
        if content[:200].lstrip().startswith(b"<") and not self.is_web_page:
            from qsync_tui.connectors.http.xml import as_json

            self.is_xml, content = True, as_json(content, "utf-8" if self._is_utf8 else None)
        text = content.decode()  # msgspec doesn't check what it leaves unopened
        whole = msgspec.Raw(content)
        with suppress(msgspec.DecodeError):
            self._levels[id(whole)] = whole, _ONE_LEVEL.decode(content)
            return whole
        return msgspec.Raw(exact_json.dumps(exact_json.loads_leniently(text)).encode())

    def level(self, value: Any) -> Any:
        """The members of an object or a list, each still as text. A string that holds one is opened too."""
        if not isinstance(value, msgspec.Raw):
            return value
        if id(value) not in self._levels:
            members = None
            with suppress(msgspec.ValidationError):
                members = _ONE_LEVEL.decode(value)
            self._levels[id(value)] = value, members
        members = self._levels[id(value)][1]
        if isinstance(members, str) and not isinstance(inner := exact_json.unquoted(members), str):
            self._levels[id(value)] = value, _ONE_LEVEL.decode(exact_json.dumps(inner))
        return self._levels[id(value)][1]

    def raw(self, path: str) -> msgspec.Raw | None:
        """The JSON text at a path, or None where there is nothing."""
        found = dig(self.whole, path, level=self.level)
        return found if found is None or isinstance(found, msgspec.Raw) else msgspec.Raw(msgspec.json.encode(found))

    def get(self, path: str | None) -> Any:
        """A path such as `header:X-Total-Count` names a header."""
        if path and path.startswith("header:"):
            return self.headers.get(path.removeprefix("header:").strip().lower())
        raw = None if path is None else self.raw(path)
        return None if raw is None else exact_json.loads(raw)

    def text(self, path: str | None) -> str | None:
        return exact_json.text_of(self.get(path))

    def envelope(self, rows: str) -> Any:
        """The reply with its list of rows emptied, and with both values of a name that it has twice."""
        whole = bytes(self.whole)
        listed = self.raw(".".join(takewhile(lambda step: step != EACH, steps_of(rows))))
        text = b"" if listed is None else bytes(listed)
        # Looking for its first bytes is much quicker than looking for all of them.
        start = whole.find(text[:_FIRST_BYTES]) if text.startswith(b"[") else -1
        if start >= 0 and whole.startswith(text, start):
            whole = whole[:start] + b"[]" + whole[start + len(text) :]
        try:
            return _without_rows(exact_json.loads_leniently(whole.decode()), steps_of(rows))
        except RecursionError:
            raise CallFailed(Fault.UNUSABLE, Reply.too_deep(limits.NESTING)) from None

    @property
    def is_data(self) -> bool:
        """Whether it is XML, or sets out to be JSON, rather than words or part of a web page."""
        if not self.content.lstrip().startswith(b"<"):
            return self.content.lstrip().startswith((b"{", b"[", b"null"))
        try:
            return bool(self.whole)
        except CallFailed:
            return False

    @property
    def is_web_page(self) -> bool:
        """Such as a login page, or a script that leads to one."""
        return bool(_WEB_PAGE.match(self.content[:2000]))

    @property
    def excerpt(self) -> str:
        # Long enough that masking, which comes before the message is shortened, sees whole secrets.
        return self.content[:20_000].decode(errors="replace").strip() or "∅"

    def check_nesting(self, rows: int) -> None:
        content = bytes(self.whole)
        unopened = content.replace(b"{", b"").replace(b"[", b"")  # several times quicker than `count`
        if len(content) - len(unopened) - max(rows - 1, 0) <= limits.NESTING:
            return
        brackets = _brackets_of(content)
        for _ in range(limits.NESTING):
            brackets = brackets.replace(b"[]", b"")
        if brackets:
            raise CallFailed(Fault.UNUSABLE, Reply.too_deep(limits.NESTING))


def _brackets_of(content: bytes) -> bytes:
    """Those outside its strings, all made square. Matching each string with a pattern takes ten times as long."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in content else content
    marks = unescaped.translate(_ONE_KIND_OF_BRACKET, _ALL_BUT_MARKS).replace(b'""', b"")
    return b"".join(marks.split(b'"')[::2])


def _without_rows(value: Any, steps: Sequence[str]) -> Any:
    """For rows that lie inside a string, which each look at the reply would otherwise parse again."""
    if not steps:
        return [] if isinstance(value, list) else value
    value = exact_json.unquoted(value) if isinstance(value, str) else value
    if isinstance(value, dict) and steps[0] in value:
        value[steps[0]] = _without_rows(value[steps[0]], steps[1:])
    return value


def items(raw: msgspec.Raw) -> list[msgspec.Raw] | None:
    """The items of a JSON list; None for any other value."""
    try:
        return _ARRAY.decode(raw)
    except msgspec.ValidationError:
        return None


@lru_cache(maxsize=8)
def http_time(header: str) -> int | None:
    try:
        time = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return to_ms(time.replace(tzinfo=time.tzinfo or UTC))
