"""The register of what clients can ask of the engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Registered:
    """Takes the engine, a context and the client's parameters. A plain function runs on a thread."""

    function: Callable[..., Any]
    tolerates_broken_config: bool


CALLS: dict[str, Registered] = {}


def call(function: _Function) -> _Function:
    CALLS[function.__name__] = Registered(function, tolerates_broken_config=False)
    return function


def panel(function: _Function) -> _Function:
    """A screen goes on showing the last good config's data, beside the error."""
    CALLS[function.__name__] = Registered(function, tolerates_broken_config=True)
    return function
