"""The register of what clients can ask of the engine. A call's types are checked against its declaration in `api/`."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

from qsync_tui.api.protocol import Call, reply_type
from qsync_tui.context import Context

if TYPE_CHECKING:
    from qsync_tui.engine.core import Engine

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Handler:
    """Takes the engine, a context and the request. A plain function runs on a thread."""

    request: type[Call[Any]]
    function: Callable[..., Any]
    with_last_good_config: bool

    def __call__(self, engine: "Engine", context: Context, request: Call[Any]) -> Awaitable[Any]:
        if inspect.iscoroutinefunction(self.function):
            return self.function(engine, context, request)  # type: ignore[no-any-return]
        return asyncio.to_thread(self.function, engine, context, request)


HANDLERS: dict[str, Handler] = {}


def _register(function: _Function, with_last_good_config: bool) -> _Function:
    hints = get_type_hints(function)
    request = hints["request"]
    reply = hints["return"]
    if reply != (reply_type(request) or type(None)):
        raise TypeError(f"{function.__name__} must return {reply_type(request)}")
    HANDLERS[request.__name__] = Handler(request, function, with_last_good_config)
    return function


def answers(function: _Function) -> _Function:
    return _register(function, with_last_good_config=False)


def always_answers(function: _Function) -> _Function:
    """For a call that must work while the config is broken, which then uses the last good one.

    An open screen stays useful, and an operator can still pause a schedule.
    """
    return _register(function, with_last_good_config=True)
