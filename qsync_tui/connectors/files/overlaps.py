"""A row in two files is one row, as when March's export and April's both have the 31st.

    first file  second file  rows
    A, B        B, C         A, B, C
    A, A        A            A, A       copies inside one file stay

Rows are the same if all their cells are, but for the number that an export gives each of its lines.
"""

from collections.abc import Collection

import polars as pl

_LINE_NUMBERS = ("序号", "行号", "#", "No.", "Row", "Line")


class Overlaps:
    def __init__(self, wanted: Collection[str]) -> None:
        names = "|".join(pl.escape_regex(name) for name in _LINE_NUMBERS if name not in wanted)
        self._line_number = rf'^\{{"(?:{names})":"[0-9]+",'
        self._earlier = self._in_this_file = pl.DataFrame(schema={"row": pl.UInt64, "copies": pl.Int64})

    def next_file(self) -> None:
        self._earlier = pl.concat([self._earlier, self._in_this_file]).group_by("row").max()
        self._in_this_file = self._earlier.clear()

    def is_new(self, documents: pl.Series) -> pl.Series:
        """For each row in a batch of the current file, whether no earlier file had it."""
        rows = documents.str.replace(self._line_number, "{").hash().to_frame("row")
        rows = rows.join(self._in_this_file, on="row", how="left", maintain_order="left")
        rows = rows.with_columns(pl.col("copies").fill_null(0) + pl.int_range(1, pl.len() + 1).over("row"))
        self._in_this_file = pl.concat([self._in_this_file, rows]).group_by("row").max()
        beside = rows.join(self._earlier, on="row", how="left", suffix="_earlier", maintain_order="left")
        return beside["copies"] > beside["copies_earlier"].fill_null(0)
