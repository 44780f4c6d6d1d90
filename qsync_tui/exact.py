"""JSON whose numbers never pass through a float, and paths into it."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any, Self

import msgspec

EACH = "[]"  # the path segment that stands for every item of a list

_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_SURROGATE = re.compile(r"\\u[dD]")
_HOLDS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_encode = json.JSONEncoder(ensure_ascii=False).encode


class Number(Decimal):
    """A JSON number that prints exactly as it was written."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __str__(self) -> str:
        return self.text


_decode_strictly = msgspec.json.Decoder(float_hook=Number).decode


def loads(text: str | bytes) -> Any:
    with suppress(ValueError, ArithmeticError):
        return _decode_strictly(text if isinstance(text, bytes) else str(text))
    text = mended(text if isinstance(text, str) else text.decode())
    try:
        return json.loads(text, parse_float=Number, parse_constant=str, strict=False)
    except (ValueError, ArithmeticError):  # perhaps a number too large for Python: as text it is still exact
        return json.loads(text, parse_float=str, parse_int=str, parse_constant=str, strict=False)


def mended(text: str) -> str:
    """JSON with each half of a surrogate pair (an emoji cut short) escaped once more. No UTF-8 text can hold one."""
    if "\\" not in text or not _SURROGATE.search(text):
        return text
    return _ESCAPE.sub(lambda escape: "\\" + escape[0] if escape[1] else escape[0], text)


def dumps(value: object) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, Decimal):
        return str(value) if isinstance(value, Number) else f"{value:f}"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{dumps(str(name))}:{dumps(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    return _encode(value)


def text_of(value: object) -> str | None:
    """A value as the text that keys and codes are compared by: 7 is "7", and 1.10 is "1.10"."""
    return value if value is None or isinstance(value, str) else dumps(value)


def opened(value: Any) -> Any:
    """The value with every string that holds a JSON object (as `formData` often does) replaced by that object."""
    if isinstance(value, str):
        try:
            return opened(loads(value)) if _HOLDS_JSON.match(value) else value
        except (ValueError, RecursionError):
            return value
    if isinstance(value, dict):
        return {name: opened(item) for name, item in value.items()}
    return [opened(item) for item in value] if isinstance(value, list) else value


@cache
def segments(path: str) -> tuple[str, ...]:
    """`lines[].sku`, `lines[*].sku` and `lines.0.sku` as their steps."""
    dotted = re.sub(r"\[(\d+)\]", r".\1", re.sub(r"\[\*?\]", f".{EACH}", path))
    return tuple(step for step in dotted.split(".") if step)


def dig(document: Any, path: str) -> Any:
    """The value at a dotted path, or None. A path through a list gives a list."""
    if isinstance(document, dict) and path in document:
        return document[path]
    return descend(document, segments(path))


def descend(value: Any, steps: Sequence[str]) -> Any:
    for position, step in enumerate(steps):
        if isinstance(value, str):
            value = opened(value)
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            found = (descend(item, steps[position + (step == EACH) :]) for item in value)
            return [leaf for item in found for leaf in (item if isinstance(item, list) else [item])]
    return value


def leaves(value: Any, path: str = "") -> dict[str, str | None]:
    """Every scalar in a document, by its dotted path."""
    if isinstance(value, dict | list) and value:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        prefix = f"{path}." if path else ""
        return {name: leaf for step, item in items for name, leaf in leaves(item, f"{prefix}{step}").items()}
    return {path: text_of(value)}
