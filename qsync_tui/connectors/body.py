"""A reply's JSON, opened only as far as asked, so that rows keep their bytes."""

import re
from typing import Any

import msgspec

from qsync_tui import exact
from qsync_tui.connectors.call import CallFailed, Fault

MAX_NESTING = 100

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_VALUE = msgspec.json.Decoder(msgspec.Raw)
_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
_ONE_KIND_OF_BRACKET = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"{}[]"))
_TOO_DEEP = f"the reply is nested more than {MAX_NESTING} levels deep"


class Body:
    def __init__(self, content: bytes, status: int = 200) -> None:
        self.content = content
        self.status = status
        self._levels: dict[tuple[str, ...], dict[str, msgspec.Raw]] = {}

    def raw(self, path: str) -> msgspec.Raw | None:
        """The JSON text at a path, or None where there is nothing."""
        steps = exact.segments(path)
        try:
            found: msgspec.Raw | None = msgspec.Raw(self.content) if steps else _VALUE.decode(self.content)
            for depth, step in enumerate(steps):
                if found is None:
                    break
                if steps[:depth] not in self._levels:
                    self._levels[steps[:depth]] = _members(found)
                found = self._levels[steps[:depth]].get(step)
        except (msgspec.DecodeError, UnicodeError):
            raise CallFailed(Fault.UNCLEAR, f"the reply is not whole JSON: {self.excerpt}") from None
        except RecursionError:
            raise CallFailed(Fault.UNUSABLE, _TOO_DEEP) from None
        return found

    def get(self, path: str | None) -> Any:
        head, each, tail = (path or "").partition(exact.EACH)
        raw = None if path is None else self.raw(head)
        return None if raw is None else exact.descend(exact.loads(bytes(raw)), exact.segments(each + tail))

    def text(self, path: str | None) -> str | None:
        return exact.text_of(self.get(path))

    @property
    def excerpt(self) -> str:
        # Long enough that masking, which comes before the message is shortened, sees whole secrets.
        return self.content[:20_000].decode(errors="replace").strip() or "(empty)"

    def check_nesting(self, rows: int) -> None:
        unopened = self.content.replace(b"{", b"").replace(b"[", b"")  # several times quicker than `count`
        if len(self.content) - len(unopened) - max(rows - 1, 0) <= MAX_NESTING:
            return
        brackets = _STRING.sub(b"", self.content).translate(_ONE_KIND_OF_BRACKET, _ALL_BUT_BRACKETS)
        for _ in range(MAX_NESTING):
            brackets = brackets.replace(b"[]", b"")
        if brackets:
            raise CallFailed(Fault.UNUSABLE, _TOO_DEEP)


def _members(raw: msgspec.Raw) -> dict[str, msgspec.Raw]:
    try:
        return _OBJECT.decode(raw)
    except msgspec.ValidationError:
        _VALUE.decode(raw)  # tells a value of another type from text that isn't JSON
        return {str(index): item for index, item in enumerate(items(raw) or [])}


def items(raw: msgspec.Raw) -> list[msgspec.Raw] | None:
    """The items of a JSON list; None for any other value."""
    try:
        return _ARRAY.decode(raw)
    except msgspec.ValidationError:
        return None
