"""One request as the config describes it, and the ways in which it can fail."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode

from qsync_tui.config import templates
from qsync_tui.config.settings import Request
from qsync_tui.grammars import exact_json
from qsync_tui.wording.messages import Message, verbatim

_LONGEST_MESSAGE = 400


@dataclass(frozen=True)
class Call:
    method: str
    path: str  # below the connection's url, or a whole address
    query: Mapping[str, Any] = field(default_factory=dict)
    json: Any = None
    form: Mapping[str, Any] | None = None
    headers: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def body(self) -> str:
        if self.form is not None:
            return urlencode(pairs(self.form))
        return "" if self.json is None else exact_json.dumps(self.json)

    def __str__(self) -> str:
        query = f"?{urlencode(pairs(self.query))}" if self.query else ""
        return f"{self.method} {self.path}{query} {self.body}".rstrip()


def pairs(parameters: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Parameters as text. A list of plain values repeats its name; objects travel as JSON."""
    flat = []
    for name, value in parameters.items():
        repeats = isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)
        flat += [(name, exact_json.text_of(item) or "") for item in (value if repeats else [value])]
    return flat


def business_fields(call: Call) -> dict[str, Any]:
    """For a vendor that wraps them its own way: the fields, whichever part of the request they were written in."""
    return {**call.query, **(call.json if isinstance(call.json, dict) else {}), **(call.form or {})}


def build_call(request: Request, variables: dict[str, Any], *, keep_nulls: bool = False) -> Call:
    path, _, written_query = templates.evaluate(request.path, variables, in_path=True).partition("?")
    query: dict[str, Any] = {}
    for name, value in parse_qsl(written_query, keep_blank_values=True):
        if name not in query:
            query[name] = value
        elif isinstance(query[name], list):
            query[name] = [*query[name], value]
        else:
            query[name] = [query[name], value]
    return Call(
        request.verb,
        path,
        query | templates.render(request.query, variables),
        templates.render(request.body, variables, keep_nulls=keep_nulls),
        templates.render(request.form, variables, keep_nulls=keep_nulls),
        templates.render(request.headers, variables),
    )


class Fault(Enum):
    UNSENT = auto()  # never left this machine
    LOCKED_OUT = auto()  # never left, and trying again won't help, as when the login was refused
    BUSY = auto()  # turned away for now
    EXPIRED = auto()  # turned away until the next login
    REFUSED = auto()  # turned away for good
    UNCLEAR = auto()  # may or may not have been acted on
    UNUSABLE = auto()  # as UNCLEAR, and asking again won't help


class CallFailed(Exception):
    def __init__(
        self,
        fault: Fault,
        said: Message | str,
        *,
        status: int | None = None,
        wait: float | None = None,
        content: bytes = b"",
        server_time: int | None = None,
    ) -> None:
        super().__init__(said)
        self.fault = fault
        self.said = verbatim(said)
        self.status = status  # only where HTTP itself told of the failure
        self.content = content
        self.server_time = server_time
        self.wait = wait  # milliseconds that the server asked for

    @property
    def message(self) -> str:
        return self.said.text("en")

    def __str__(self) -> str:
        return self.message

    def masked(self, mask: Callable[[str], str]) -> "CallFailed":
        """Masked first and shortened after, so that no part of a secret is left."""

        def shown(text: str) -> str:
            text = " ".join(mask(text).split())
            return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}…"

        self.said = self.said.changed(shown)
        return self
