"""JSON whose numbers never pass through a float."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import msgspec

STRING = r'"(?:[^"\\]|\\.)*"'  # a pattern for one, with its quotes
_HOLDS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_encode = json.JSONEncoder(ensure_ascii=False).encode


class Number(Decimal):
    """A JSON number that prints exactly as it was written."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        try:
            number = Decimal.__new__(cls, text)
        except ArithmeticError:  # an exponent of twenty digits; its text is still exact
            number = Decimal.__new__(cls, "NaN")
        number.text = text
        return number

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Twice:
    """The differing values of a name that one object has more than once."""

    values: tuple[Any, ...]


def _whole_number(text: str) -> int | Number:
    return int(text) if len(text) <= sys.int_info.default_max_str_digits else Number(text)


_decode = msgspec.json.Decoder(float_hook=Number).decode


def loads(text: str | bytes | msgspec.Raw) -> Any:
    """Of valid JSON. A name that comes twice has its last value."""
    try:
        return _decode(str(text) if isinstance(text, str) else text)
    except msgspec.ValidationError:  # a number of thousands of digits, of which Python makes no int
        return json.loads(text if isinstance(text, str) else bytes(text), parse_float=Number, parse_int=_whole_number)


def loads_leniently(text: str) -> Any:
    """Also takes NaN and bare control characters, and keeps both values of a name that comes twice."""
    return _decode_leniently(text)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if (held := found.setdefault(name, value)) != value and held is not value:
            found[name] = Twice((*(held.values if isinstance(held, Twice) else [held]), value))
    return found


_decode_leniently = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=str, strict=False, object_pairs_hook=_object
).decode


def dumps(value: object) -> str:
    if isinstance(value, str):  # a lone surrogate can't be encoded, so it is kept as its escape
        return _encode(value if value.isascii() else value.encode(errors="backslashreplace").decode())
    if isinstance(value, Decimal):
        return str(value) if isinstance(value, Number) else f"{value:f}"
    if isinstance(value, Mapping):
        return "{" + ",".join(_members(value)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    return str(value) if type(value) is int else _encode(value)


def _members(value: Mapping[Any, Any]) -> Iterator[str]:
    for name, item in value.items():
        for each in _each_value(item):
            yield f"{dumps(str(name))}:{dumps(each)}"


def _each_value(item: Any) -> tuple[Any, ...]:
    return item.values if isinstance(item, Twice) else (item,)


def text_of(value: object) -> str | None:
    """A value as the text that keys and codes are compared by: 7 is "7", and 1.10 is "1.10"."""
    return value if value is None or isinstance(value, str) else dumps(value)


def unquoted(text: str) -> Any:
    """The object or the list of objects that a string holds, as `formData` often does; else the string."""
    if "{" in text and _HOLDS_JSON.match(text):
        with suppress(ValueError, RecursionError):
            return loads_leniently(text)
    return [] if text == "[]" else text


def opened(value: Any) -> Any:
    """The value with every string in it unquoted."""
    if isinstance(value, str):
        value = unquoted(value)
        if isinstance(value, str):  # as most are
            return value
    if isinstance(value, dict):
        return {name: opened(item) for name, item in value.items()}
    if isinstance(value, Twice):
        return opened(value.values[-1])
    return [opened(item) for item in value] if isinstance(value, list) else value


def leaves(value: Any, path: str = "") -> dict[str, str | None]:
    """Every scalar in a document, by its dotted path."""
    if isinstance(value, dict | list) and value:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        prefix = f"{path}." if path else ""
        return {name: leaf for step, item in items for name, leaf in leaves(item, f"{prefix}{step}").items()}
    return {path: text_of(value)}
