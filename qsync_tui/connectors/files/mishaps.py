"""Signs that valid CSV isn't split as its writer meant. Each is read from a row's cells, and from the rows around it.

no,amount,memo
P001,1,900.00,          shifted: one cell more than the other rows, and two that read as one number
P002,-35.50,"rush       swallowing: the quotes enclose lines that are shaped like the row itself
P003,7.00,pipe 5"
P004,9                  cut off: the last row is short, and has no line end
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from qsync_tui.connectors.files.grid import has_digits

_FIRST_GROUP = r"[^\w.]{0,3}(?:[A-Z]{3} ?)?[0-9]{1,3}"
MAY_SPLIT_AN_AMOUNT = r",[^,.\n]{1,8},[0-9]{3}\.[0-9]"  # in a whole block
_THOUSANDS = re.compile(rf"{_FIRST_GROUP}\n[0-9]{{3}}(?:\.[0-9]+)?\W{{0,2}}元?")
_THOUSANDS_AND_DECIMALS = re.compile(rf"{_FIRST_GROUP}\n[0-9]{{3}}\.[0-9]+\W{{0,2}}元?")
_ONE_VALUE = re.compile(rf"{_THOUSANDS.pattern}|\W{{0,3}}[0-9][0-9.]*\n[0-9]{{1,2}}\W{{0,2}}|.*\w\n \w.*")


@dataclass(frozen=True)
class Shape:
    """How many cells a file's rows have, going by its first ones."""

    usual: int  # more than the headings, where the exporter ends each row with a separator
    least: int  # fewer, where it leaves empty cells off
    last_amount: int | None  # the place of the amount that such short rows end with

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> "Shape":
        lengths = Counter(map(len, _innocent([row for row in rows if len(row) >= width]) or [header]))
        usual = max(lengths, key=lambda length: (lengths[length], -length))
        # The last may be the very row that was cut off.
        least = min([width, *(len(row) for row in rows[:-1] if len(row) > 1)])
        return cls(max(usual, width), least, _last_amount(rows, width))

    def is_shifted(self, cells: Sequence[str]) -> bool:
        return len(cells) > self.usual and _joins(cells, _ONE_VALUE)

    def split_amount(self, cells: Sequence[str]) -> str | None:
        """Among short rows, one whose amount has run into the next column has no cell too many."""
        pieces = [] if self.last_amount is None else cells[self.last_amount :][:2]
        return ",".join(pieces) if _joins(pieces, _THOUSANDS_AND_DECIMALS) else None


def _innocent(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Those that can't have been shifted. If every row has a quantity before a price, those are not thousands."""
    surely = [row for row in rows if not _joins(row, _THOUSANDS)]
    return surely or [row for row in rows if not _joins(row, _THOUSANDS_AND_DECIMALS)]


def _last_amount(rows: Sequence[Sequence[str]], width: int) -> int | None:
    short = [row for row in rows if 1 < len(row) < width and not _joins(row, _THOUSANDS)]
    places = {len(row) - 1 for row in short}
    if len(places) == 1 and all(re.search(r"[0-9]\.[0-9]", row[-1]) for row in short):
        return places.pop()
    return None


def _joins(cells: Sequence[str], pattern: re.Pattern[str]) -> bool:
    """Whether two neighbours read as one value with a comma in it."""
    return any(pattern.fullmatch(f"{left}\n{right}") for left, right in pairwise(cells))


def swallows_rows(cells: Sequence[str], separator: str) -> bool:
    places = [place for place, cell in enumerate(cells) if "\n" not in cell]
    if len(places) != len(cells) - 1:  # two stray quotes make one cell
        return False
    unquoted = separator.join(cell if "\n" in cell else cell.replace(separator, " ") for cell in cells)
    first, *others = (line.split(separator) for line in unquoted.split("\n"))

    def is_alike(line: list[str]) -> bool:
        pairs = [(first[place], line[place]) for place in places if first[place].strip() and line[place].strip()]
        return bool(pairs) and all(has_digits(ours) == has_digits(theirs) for ours, theirs in pairs)

    return len(first) >= len(cells) and any(len(line) >= len(cells) and is_alike(line) for line in others)
