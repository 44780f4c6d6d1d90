"""The one reader of paths, for rows and replies. A list, a lone object and JSON in a string all read alike."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import repeat
from operator import contains
from typing import Any

from qsync_tui.grammars.exact_json import Twice, unquoted

EACH = "[]"  # the step that stands for every item of a list
ABSENT: Any = type("Absent", (), {"__repr__": lambda _: "ABSENT"})()
_OF_A_LONE_OBJECT = (EACH, "0", "-1")  # the steps that take it for a list of one
_INDEX = re.compile(r"-?[0-9]{1,9}")


@lru_cache(maxsize=4096)
def steps_of(path: str) -> tuple[str, ...]:
    """`lines[].sku`, `lines[*].sku` and `lines.0.sku` as their steps. In `party..name` the first name ends in a dot."""
    dotted = re.sub(r"\.?\[(-?[0-9]+)\]", r".\1", re.sub(r"\.?\[\*?\]", f".{EACH}", path))
    return tuple(re.findall(r"[^.]+(?:\.(?=\.))?", dotted))


def first_names(path: str) -> list[str]:
    """The names at the top of a row that the path could begin with, since a name may hold dots."""
    steps = steps_of(path)
    return list(dict.fromkeys([path, *(".".join(steps[:length]) for length in range(1, len(steps) + 1))]))


def _level(value: Any) -> Any:
    return unquoted(value) if isinstance(value, str) else value


def dig(document: Any, path: str, default: Any = None, level: Callable[[Any], Any] = _level) -> Any:
    """The value at a path. A path through a list gives a list. `level` opens a value that is still text."""
    if type(document) is dict and path in document:
        return document[path]
    found = _descend(document, steps_of(path), level)
    return default if found is ABSENT else found


def dig_each(documents: Sequence[Any], path: str) -> list[Any]:
    """What `dig` finds in each, or ABSENT. While they are all objects, each step is taken for all at once."""
    steps = steps_of(path)
    if not steps or not _all_lead_on(documents, steps, path):
        return [dig(document, path, ABSENT) for document in documents]
    values = list(documents)
    while steps and _all_lead_on(values, steps):
        values = [value.get(steps[0], ABSENT) for value in values]
        steps = steps[1:]
    return [_descend(value, steps, _level) for value in values] if steps else values


def _all_lead_on(values: Sequence[Any], steps: Sequence[str], *others: str) -> bool:
    """Whether each is an object in which the first step can only be a name of its own."""
    longer = {*others, *(".".join(steps[:length]) for length in range(2, len(steps) + 1))} - {steps[0]}
    if {*map(type, values)} != {dict} or steps[0] in _OF_A_LONE_OBJECT:
        return False
    return not any(any(map(contains, values, repeat(name))) for name in longer)


def _descend(value: Any, steps: Sequence[str], level: Callable[[Any], Any]) -> Any:
    if not steps or isinstance(value, Twice):
        return value
    value = level(value)
    if isinstance(value, dict):
        for length in range(len(steps), 0, -1):
            if (name := ".".join(steps[:length])) in value:
                return _descend(value[name], steps[length:], level)
        if steps[0] not in _OF_A_LONE_OBJECT:
            return ABSENT
        value = [value]
    return _through_list(value, steps, level) if isinstance(value, list) else ABSENT


def _through_list(items: list[Any], steps: Sequence[str], level: Callable[[Any], Any]) -> Any:
    if _INDEX.fullmatch(steps[0]):
        index = int(steps[0])
        return _descend(items[index], steps[1:], level) if -len(items) <= index < len(items) else ABSENT
    rest = steps[1:] if steps[0] == EACH else steps
    return _gathered([_descend(item, rest, level) for item in items])


def _gathered(found: list[Any]) -> Any:
    """What each item of a list gave, as one flat list."""
    if found and all(item is ABSENT for item in found):
        return ABSENT
    flat = (leaf for item in found for leaf in (item if isinstance(item, list) else [item]))
    return [None if leaf is ABSENT else leaf for leaf in flat]
