"""Which columns say the same, in the rows that a key pairs.

    no  amount  way       ref  fen   kind
    A   10.50   in        A    1050  R
    B    2.00   out       B     200  P

`amount` and `fen` never agree, but are in one ratio. An agreement counts only as far as chance wouldn't give it: two
columns that are nearly always 0 agree whichever rows are paired.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from qsync_tui.grammars.amount_columns import read_numbers
from qsync_tui.grammars.date_columns import spelled_alike
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.samples import Sample

_MOST_PAIRS = 1000
_LEAST_SURPRISE = 7  # chance gives as much once in about a thousand tries
_FEWEST_FOR_A_RATIO = 3


class Link(NamedTuple):
    source: Column
    target: Column

    @property
    def names(self) -> tuple[str, str]:
        return self.source.name, self.target.name


class Agreement(NamedTuple):
    link: Link
    rows: int  # in which they agree
    share: float  # of the pairs in which either has a value
    chance: float

    @property
    def beyond_chance(self) -> float:
        return (self.share - self.chance) / (1 - self.chance) if self.chance < 1 else 0

    @property
    def is_telling(self) -> bool:
        return self.beyond_chance >= 0.5 and -math.log(self.chance) * self.rows >= _LEAST_SURPRISE


def key_of(columns: Sequence[Column]) -> pl.Series:
    """Null where a part is empty."""
    parts = [pl.lit(column.folded) for column in columns]
    return pl.select(pl.concat_str(parts, separator="\x1f").alias("key")).to_series()


@dataclass(frozen=True, eq=False)
class Pairing:
    sample: Sample
    rows: pl.DataFrame  # each pair's place in the `source` and in the `target`

    @classmethod
    def by(cls, sample: Sample, source: pl.Series, target: pl.Series) -> "Pairing":
        """Only the values that each side has once, unless there are none."""
        ours = source.to_frame("key").with_row_index("source").drop_nulls()
        theirs = target.to_frame("key").with_row_index("target").drop_nulls()
        pairs = ours.unique("key", keep="none").join(theirs.unique("key", keep="none"), on="key")
        if pairs.is_empty():
            pairs = ours.unique("key", keep="first").join(theirs.unique("key", keep="first"), on="key")
        return cls(sample, pairs.sort("source").gather_every(len(pairs) // _MOST_PAIRS + 1).drop("key"))

    def __len__(self) -> int:
        return len(self.rows)

    def ours(self, values: pl.Series) -> pl.Series:
        return values.gather(self.rows["source"])

    def theirs(self, values: pl.Series) -> pl.Series:
        return values.gather(self.rows["target"])

    @cached_property
    def agreements(self) -> list[Agreement]:
        """Of every two columns that ever agree, the best first."""
        ours = _cells(self.sample.source, self.rows["source"])
        theirs = _cells(self.sample.target, self.rows["target"])
        both = ["column", "column_right"]
        equal = ours.join(theirs, on=["pair", "value"]).group_by(both).len("rows")
        counts = [cells.group_by("column", "value").len() for cells in (ours, theirs)]
        by_chance = counts[0].join(counts[1], on="value").group_by(both).agg(pl.col("len").dot("len_right"))
        found = [self._agreement(*row) for row in equal.join(by_chance, on=both).sort(both).iter_rows()]
        return sorted(found, key=lambda each: (-each.share, -each.rows))

    @cached_property
    def _filled(self) -> dict[Column, pl.Series]:
        filled = {column: self.ours(column.text).is_not_null() for column in self.sample.source}
        return filled | {column: self.theirs(column.text).is_not_null() for column in self.sample.target}

    def _agreement(self, ours: int, theirs: int, rows: int, by_chance: int) -> Agreement:
        link = Link(self.sample.source[ours], self.sample.target[theirs])
        filled = int((self._filled[link.source] | self._filled[link.target]).sum())
        return Agreement(link, rows, rows / filled, by_chance / filled**2)

    def ratio(self, ours: pl.Series, theirs: pl.Series) -> float | None:
        """The target's size over the source's, where it is the same in most pairs. Signs are left out."""
        sizes = pl.DataFrame({"ours": self.ours(ours).abs(), "theirs": self.theirs(theirs).abs()})
        sizes = sizes.filter(pl.col("ours") > 0, pl.col("theirs") > 0)
        if sizes["ours"].n_unique() < _FEWEST_FOR_A_RATIO:
            return None
        ratio = float((sizes["theirs"] / sizes["ours"]).quantile(0.5, "lower") or 0)
        fitting = sizes.filter((pl.col("theirs") / pl.col("ours") / ratio - 1).abs() <= 0.005)
        is_usual = 2 * len(fitting) > len(sizes) and fitting["ours"].n_unique() >= _FEWEST_FOR_A_RATIO
        return ratio if is_usual else None


def _cells(columns: list[Column], places: pl.Series) -> pl.DataFrame:
    """One line for each value, spelled as `as: auto` would compare it."""
    text = pl.concat(column.text.gather(places) for column in columns)
    value = read_numbers(text).number.cast(pl.String).fill_null(spelled_alike(text.fill_null("")))
    place = pl.int_range(len(text), eager=True)
    cells = pl.DataFrame({"column": place // max(len(places), 1), "pair": place % max(len(places), 1), "value": value})
    return cells.filter(text.is_not_null())
