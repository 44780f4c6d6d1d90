"""Finding the rows in which one object has a name twice, as in {"amount": 1, "amount": 2}. Decoding would lose the 1.

Each look is closer and slower than the last, and gets only the rows that the last left in doubt:

    {"amount": 1, "lines": [{"qty": 2}]}        has the name once
    {"amount": 1, "lines": [{"amount": 2}]}     has it twice, but the pattern finds them in different objects
    {"amount": 1, "amount": 2}                  is parsed, as is one that is too deep for the pattern
"""

import json
from collections.abc import Collection
from typing import Any

import polars as pl

from qsync_tui.grammars import exact_json

_ESCAPED_LETTER = r"\\u00(?:3[0-9]|[4-7][0-9a-fA-F])"  # or digit. It could hide a name from the patterns
_DEEPEST = 4  # objects within objects that the pattern follows. A row with more is left in doubt


def with_a_name_twice(texts: pl.Series, names: Collection[str]) -> dict[int, Any]:
    """By their places, the rows in which an object has one of these names twice. They keep both values."""
    doubted = {place for name in names for place in _perhaps_twice(texts, _as_a_name(name))}
    if names:
        doubted.update(texts.str.contains(_ESCAPED_LETTER).arg_true())
    return {place: exact_json.loads_leniently(texts[place]) for place in sorted(doubted) if _loses_one(texts[place])}


def _loses_one(text: str) -> bool:
    objects: list[list[tuple[str, Any]]] = []
    json.loads(text, object_pairs_hook=objects.append, parse_int=str)
    return any(len(dict(members)) < len(members) for members in objects)


def _perhaps_twice(texts: pl.Series, name: str) -> pl.Series:
    places = (texts.str.count_matches(name) > 1).arg_true()
    if places.is_empty():
        return places
    in_one_object = f"{name}{_members(_DEEPEST)}(?:{name}|{_too_deep(_DEEPEST)})"
    return places.filter(texts.gather(places).str.contains(in_one_object))


def _as_a_name(name: str) -> str:
    """A pattern for the name in JSON, written as it is or with escapes."""
    plain, escaped = pl.escape_regex(name), pl.escape_regex(json.dumps(name)[1:-1])
    spellings = plain if plain == escaped else f"(?:{plain}|(?i:{escaped}))"
    return rf'"{spellings}"\s*:'


def _members(depth: int) -> str:
    """A stretch of one object, which passes over its strings whole, and over the objects in it."""
    inner = rf"|\{{{_members(depth - 1)}\}}" if depth else ""
    return f'(?:[^"{{}}]|{exact_json.STRING}{inner})*'


def _too_deep(depth: int) -> str:
    """The way into an object that `_members` can't pass over."""
    return r"\{" + (_members(depth - 1) + _too_deep(depth - 1) if depth else "")
