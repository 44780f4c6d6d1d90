"""Rows of text cells, before anything is known of what they mean."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple, Protocol, TypeAlias

import polars as pl

from qsync_tui.connectors.files import file_limits

# A batch has its cells in columns "0", "1" and so on, which no heading can turn into a Polars pattern, and then:
LINE = "line"
SPILL = "spill"  # null, or the number of cells in a row that has too many for its headings, or that was cut off
# It follows a sheet's own number 1.234, which no column of decimal commas can make 1234. No XML text can hold it.
TYPED = "\uffff"
NO_RESULT = "#UNCALCULATED!"  # a formula that was saved without its result

Batches: TypeAlias = Callable[[], Iterator[pl.DataFrame]]  # each call starts a new pass
Sieve: TypeAlias = Callable[[pl.DataFrame], pl.Series]  # which rows to keep, going by their cells as written


class Row(NamedTuple):
    line: int
    cells: list[str]


class Merge(NamedTuple):
    """A cell that takes up several lines."""

    place: int
    first: int
    last: int


class Grid(Protocol):
    name: str
    merges: Sequence[Merge]
    top: list[Row]
    rows: int
    separator: str | None

    def batches(self, skip: int, width: int) -> Iterator[pl.DataFrame]:
        """The rows after the first `skip` of `top`."""


class Sheet:
    """A grid that is in memory."""

    separator: str | None = None

    def __init__(self, name: str, rows: int, read: Callable[[], Iterator[Row]], merges: Sequence[Merge]) -> None:
        self.name = name
        self.merges = merges
        self.rows = rows
        self._read = read
        self.top = list(islice(read(), file_limits.HEADER_WITHIN_ROWS))
        self._frames: dict[tuple[int, int], list[pl.DataFrame]] = {}

    def batches(self, skip: int, width: int) -> Iterator[pl.DataFrame]:
        if (skip, width) not in self._frames:
            schema = dict.fromkeys([*places(width), SPILL], pl.String) | {LINE: pl.Int64}
            rows = ([*fitted(cells, width), line] for line, cells in islice(self._read(), skip, None))
            batches = iter(lambda: list(islice(rows, file_limits.DOCUMENT_ROWS)), [])
            self._frames[skip, width] = [pl.DataFrame(batch, schema, orient="row") for batch in batches]
        return iter(self._frames[skip, width])


def sieved(source: Batches, sieve: Sieve | None) -> Batches:
    return (lambda: (frame.filter(sieve(frame)) for frame in source())) if sieve else source


def places(width: int) -> list[str]:
    return list(map(str, range(width)))


def byte_at(place: str, index: int) -> pl.Expr:
    """A byte of each cell, or 0. It takes a sixth of the time of a pattern."""
    return pl.col(place).cast(pl.Binary).bin.get(index, null_on_oob=True).fill_null(0)


def has_digits(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def fitted(cells: list[str], width: int) -> list[str | None]:
    """The row's first `width` cells, and its SPILL."""
    spill = str(len(cells)) if "".join(cells[width:]).strip() else None
    return [*cells[:width], *[""] * (width - len(cells)), spill]


def number_text(number: float) -> str:
    """A number as the spreadsheet itself has it: 15 significant digits, and no exponent. Whole ones stay whole."""
    if number % 1 == 0 and abs(number) <= 2**53:
        return str(int(number))
    loses_cents = 10**13 <= abs(number) <= 2**53
    text = f"{Decimal(repr(number) if loses_cents else f'{number:.15g}'):f}"
    return text + TYPED if text[-4:-3] == "." else text


def untyped(grid: Grid, frame: pl.DataFrame) -> pl.DataFrame:
    return frame if grid.separator else frame.with_columns(pl.col(pl.String).str.strip_suffix(TYPED))
