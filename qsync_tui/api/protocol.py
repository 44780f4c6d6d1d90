"""The shape of every request, and how requests and replies travel."""

from functools import cache
from typing import Any, Generic, TypeVar, get_args

import msgspec
from msgspec import Struct

from qsync_tui.wording.messages import Language, Message, pack, unpack

Reply = TypeVar("Reply")
Edge = str | int | None  # as typed, or epoch milliseconds, or open
Range = tuple[Edge, Edge]


class Call(Struct, Generic[Reply], frozen=True):
    """A request. Its type's parameter is the type of its reply."""


@cache
def reply_type(call: type[Call[Any]]) -> Any:
    return get_args(call.__dict__["__orig_bases__"][0])[0]


class Progress(Struct):
    name: str
    counts_rows: bool = False  # and not windows
    done: int = 0
    total: int = 0
    pages: int = 0
    rows: int = 0
    partial: float = 0  # how much of the windows in hand is done


class Job(Struct, frozen=True):
    id: str
    title: Message
    actor: str
    elapsed: int
    progress: list[Progress]


class Envelope(Struct, frozen=True):
    """The one line that a client sends."""

    call: str
    request: msgspec.Raw
    version: str
    id: str  # by which its job can be cancelled
    language: Language = "en"
    variables: list[tuple[str, str]] = []


# The engine answers in lines: any number of beats and chunks, then an answer or a failure.
class Beat(Struct, frozen=True, tag=True):
    """A sign of life, with the progress of the job if the call is one."""

    job: Job | None = None


class Chunk(Struct, frozen=True, tag=True):
    """`size` bytes follow this line. They belong to the call's file of that number."""

    file: int
    size: int


class Answer(Struct, frozen=True, tag=True):
    reply: msgspec.Raw


class Failure(Struct, frozen=True, tag=True):
    said: Message
    exit_status: int
    leaving: bool = False  # nothing was done, and the next engine may be asked
    cancelled: bool = False


Line = Beat | Chunk | Answer | Failure

encode = msgspec.json.Encoder(enc_hook=pack).encode


def decode(text: bytes | str | msgspec.Raw, kind: Any) -> Any:
    return msgspec.json.decode(text, type=kind, dec_hook=unpack)


def public_json(reply: object) -> bytes:
    """As `--json` prints it: with every message in English."""
    return msgspec.json.encode(reply, enc_hook=lambda message: message.text("en"))
