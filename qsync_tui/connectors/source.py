"""What a pull needs of anything that has rows: pages, each with its evidence."""

import asyncio
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import msgspec

from qsync_tui.connectors.body import items
from qsync_tui.connectors.reply_claims import Count, Shape
from qsync_tui.grammars.spans import Span
from qsync_tui.store.settled_doubts import Doubt
from qsync_tui.wording.messages import Message


class Paging(Enum):
    PAGE = auto()
    OFFSET = auto()
    CURSOR = auto()  # each page says where the next one is, or that there is none
    STREAM = auto()  # one read of one unchanging state, which is its own proof once it has finished


@dataclass(frozen=True)
class Position:
    size: int
    index: int = 0
    offset: int = 0
    next: Any = None


class StatedBalance(msgspec.Struct, frozen=True):
    """An opening or a closing balance that an export gives."""

    file: str
    line: int
    is_opening: bool
    figures: tuple[str, ...]  # it is one of these, as they are written
    rows: int = 0  # those of its file, if it is about them all


class Saved(msgspec.Struct, frozen=True):
    """An export, as it was when it was read."""

    at: int
    size: int
    changed: int
    digest: int
    balances: tuple[StatedBalance, ...] = ()


@dataclass
class Page:
    array: bytes | msgspec.Raw = b"[]"  # a reply's rows, as a JSON list
    raws: Sequence[msgspec.Raw] = ()  # each row's own text. A stream gives a `RowBatch`, which has columns too
    total: int | None = None
    pages: int | None = None
    has_more: bool | None = None
    next: Any = None
    status: int | None = None
    server_time: int | None = None  # by the system's own clock
    present: frozenset[str] = frozenset()  # the settings among `Listing.paths` that the reply bore out
    shape: Shape | None = None  # how the reply says that it went
    counts: Sequence[Count] = ()  # numbers that may count the rows, where no setting names a total
    stray_list: str | None = None  # a list of rows elsewhere in a reply that had none at `response.rows`
    saved: Saved | None = None
    notes: Sequence[Message] = ()
    shortfall: Doubt | Message | None = None  # on a stream's last page: its own evidence that rows are lacking

    @classmethod
    def of(cls, array: bytes, **evidence: Any) -> "Page":
        return cls(array, items(msgspec.Raw(array)) or [], **evidence)


@dataclass
class Traffic:
    requests: int = 0
    errors: int = 0
    milliseconds: int = 0
    server_time: int | None = None  # in the last reply, by the system's own clock


class Listing:
    """One list of rows, with its variables filled in."""

    paging: Paging
    resizable = False
    names_pages = False  # the request says which page it wants
    first = 0  # the number of the first page, or the first offset
    paths: Mapping[str, str] = {}  # the settings that say where a reply's evidence lies

    async def page(self, asked: Span | None, position: Position, *, may_fail: bool = False) -> Page:
        """Raises `CallFailed`. With `may_fail` an error is a fair answer, which is neither retried nor counted."""
        raise NotImplementedError

    def describe(self, asked: Span | None, position: Position) -> str:
        """What is asked, without its secrets."""
        raise NotImplementedError

    async def aclose(self) -> None:
        pass


class Stream(Listing):
    """A listing that one blocking read serves from beginning to end."""

    paging = Paging.STREAM
    _pages: Generator[Page, None, None] | None = None
    _reading: asyncio.Future[Page] | None = None

    def read(self, asked: Span | None) -> Generator[Page, None, None]:
        """Every page but the last has a `next`."""
        raise NotImplementedError

    async def page(self, asked: Span | None, position: Position, *, may_fail: bool = False) -> Page:
        if position.index == 0 or self._pages is None:
            await self.aclose()
            self._pages = self.read(asked)
        self._reading = asyncio.ensure_future(asyncio.to_thread(self._pages.__next__))
        return await asyncio.shield(self._reading)

    async def aclose(self) -> None:
        if self._reading and not self._reading.done():
            await asyncio.gather(self._reading, return_exceptions=True)
        if self._pages:
            await asyncio.to_thread(self._pages.close)
        self._pages = self._reading = None


@dataclass
class Source:
    address: str = ""  # which system it is, without secrets. What one system proved says nothing of another
    concurrency: int = 1
    traffic: Traffic = field(default_factory=Traffic)

    def lanes(self) -> int:
        """How many requests at once it takes to keep the connection busy."""
        return 1

    def listing(self, variables: Mapping[str, Any], *, deletions: bool = False) -> Listing:
        raise NotImplementedError

    async def look_up(self, key: str, variables: Mapping[str, Any]) -> Page:
        """What the strategy's `lookup` gives for one key. Raises `CallFailed`."""
        raise NotImplementedError
