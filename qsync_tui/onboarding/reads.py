"""One request that lists rows, with example values, as a curl command or an OpenAPI document gives it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from qsync_tui.config.document import Location
from qsync_tui.wording.messages import Message


class Setting(str):
    """Text that qsync wrote, such as a template. Any other text is the operator's, and is sent as it is."""


@dataclass
class Read:
    url: str  # the server
    request: dict[str, Any]  # as a strategy's `request`
    headers: dict[str, str] = field(default_factory=dict)
    auth: dict[str, str] = field(default_factory=dict)
    proxy: str | None = None
    notes: list[Message] = field(default_factory=list)


def scalars(tree: Any, location: Location = ()) -> Iterator[tuple[Location, Any]]:
    if isinstance(tree, dict | list):
        for step, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from scalars(item, (*location, step))
    else:
        yield location, tree


def rewritten(tree: Any, rewrite: Callable[[Location, Any], Any], location: Location = ()) -> Any:
    """A copy, with what `rewrite` gives for each scalar."""
    if isinstance(tree, dict):
        return {name: rewritten(item, rewrite, (*location, name)) for name, item in tree.items()}
    if isinstance(tree, list):
        return [rewritten(item, rewrite, (*location, index)) for index, item in enumerate(tree)]
    return rewrite(location, tree)


def name_at(location: Location) -> str:
    """What a parameter is called, even as an item of a list."""
    return next((step for step in reversed(location) if isinstance(step, str)), "")


def by_name(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that comes several times has a list."""
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: each if len(each) > 1 else each[0] for name, each in values.items()}
