"""A row in two files is one row, as when March's export and April's both have the 31st.

    first file  second file  rows
    A, B        B, C         A, B, C
    A, A        A            A, A       copies inside one file stay

Rows are the same if all their cells are, but for the number that an export gives each of its lines.
"""

from collections.abc import Collection

import polars as pl

_LINE_NUMBERS = ("序号", "行号", "#", "No.", "Row", "Line")


class _Bag:
    """Hashes in a few sorted runs, each over twice as long as the next, so that adding some seldom sorts them all."""

    def __init__(self) -> None:
        self._runs: list[pl.Series] = []

    def add(self, in_order: pl.Series) -> None:
        while self._runs and len(self._runs[-1]) <= 2 * len(in_order):
            in_order = pl.concat([self._runs.pop(), in_order]).sort()
        self._runs.append(in_order)

    def copies_of(self, hashes: pl.Series) -> pl.Series | int:
        return sum(run.search_sorted(hashes, "right") - run.search_sorted(hashes, "left") for run in self._runs)


class Overlaps:
    def __init__(self, wanted: Collection[str]) -> None:
        names = "|".join(pl.escape_regex(name) for name in _LINE_NUMBERS if name not in wanted)
        self._line_number = rf'^\{{"(?:{names})":"[0-9]+",'
        self._kept = _Bag()
        self._in_this_file = _Bag()

    def next_file(self) -> None:
        self._in_this_file = _Bag()

    def is_new(self, documents: pl.Series) -> pl.Series:
        """For each row in a batch of the current file, whether no earlier file had it."""
        rows = documents.str.replace(self._line_number, "{").hash().to_frame("hash").with_row_index("place")
        places, hashes = rows.sort("hash", maintain_order=True)
        above_in_batch = pl.int_range(len(hashes), eager=True) - hashes.search_sorted(hashes, "left")
        is_new = above_in_batch + self._in_this_file.copies_of(hashes) >= self._kept.copies_of(hashes)
        self._in_this_file.add(hashes)
        self._kept.add(hashes.filter(is_new))
        return is_new.gather(places.arg_sort())
