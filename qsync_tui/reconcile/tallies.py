"""What each side holds, counted and summed from its rows, apart from all matching."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from qsync_tui.reconcile.terms import Side, Terms

_LARGEST_SUM = 4e19  # two of them still fit the decimal type
_SMALL = 10**9  # amounts up to this count as this, since making floats of decimals is slow
_QUARTER = 900_000  # falls whole into a day in every zone


class TooLarge(Exception):
    pass


@dataclass
class Tally:
    side: Side
    terms: Terms
    staged: int = 0  # deleted rows and those outside the range too
    rows: int = 0
    out_of_scope: int = 0
    absent: int = 0
    seen: set[str] = field(default_factory=set)  # the columns that some row has
    marks: set[str] = field(default_factory=set)
    where_seen: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    _sums: defaultdict[tuple[str, ...], list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    _magnitude: float = 0

    def see(self, cells: pl.DataFrame) -> None:
        self.staged += len(cells)
        self.seen |= {column.name for column in cells if column.null_count() < len(cells)}
        for index, (name, values) in enumerate(self.side.where.items()):
            column = cells[f"where{index}"].fill_null("")
            self.where_seen[name].update(column.filter(column.is_in(list(values))).unique())

    def add(self, rows: pl.DataFrame) -> None:
        """Raises `TooLarge` before a sum could overflow."""
        large = rows.select("amount").filter(pl.col("amount").abs() > _SMALL).to_series()
        self._magnitude += float(large.abs().cast(pl.Float64).sum()) + _SMALL * len(rows)
        if self._magnitude >= _LARGEST_SUM:
            raise TooLarge
        wanted = [
            "in_scope",
            "absent",
            "mark",
            "amount",
            "currency",
            "time",
            *map(self.terms.column_of, self.terms.totals_by),
        ]
        counted = rows.select(wanted).filter(rows["in_range"] & ~rows["deleted"])
        in_scope = int(counted["in_scope"].sum())
        self.rows, self.out_of_scope = self.rows + in_scope, self.out_of_scope + len(counted) - in_scope
        self.absent += int((counted["absent"] & counted["in_scope"]).sum())
        self.marks.update(counted.select("mark").drop_nulls().to_series().unique())
        totalled = [(), *((self.terms.column_of(fields),) for fields in self.terms.totals_by)]
        for by in totalled if self.terms.has_amounts else ():
            self._sums[by].append(_summed(counted, by))
        self._sums["out_of_scope",].append(_summed(counted.filter(~pl.col("in_scope")), ()))
        if self.terms.by_day:
            self._sums["time",].append(
                _summed(counted.filter("in_scope").with_columns(pl.col("time") // _QUARTER * _QUARTER), ["time"])
            )

    def sums(self, *by: str) -> pl.DataFrame:
        """`currency`, the columns `by`, `rows` and `amount`."""
        return pl.concat(self._sums[by]).group_by("currency", *by).agg(pl.col("rows", "amount").sum())

    def sums_out_of_scope(self) -> pl.DataFrame:
        """`currency`, `rows` and `amount`, for each batch."""
        return pl.concat(self._sums["out_of_scope",])

    def ceiling(self) -> float:
        return _LARGEST_SUM / 2 / max(self.staged, 1)


def _summed(rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    sums = pl.len().cast(pl.Int64).alias("rows"), pl.col("amount").sum()
    if not by and rows.select("currency").null_count().item() == len(rows) > 0:  # grouping would hash every null
        return rows.select(pl.col("currency").first(), *sums)
    return rows.group_by("currency", *by).agg(*sums)
