"""Some columns that may be the key, and what the sample shows of them.

    id  ref    shop  total
    1   F0007  S1    10.50
    2   F0007  S1    10.50     a copy: the same document, booked twice
    3   F0007  S2     3.00     a repeat: another row, that `ref` doesn't tell from the first

Copies say nothing against a key, since they are what a reconciliation is there to find.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from qsync_tui.grammars import headings
from qsync_tui.inference.agreement import Agreement, Link, Pairing, key_of
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.samples import Sample

_SMALL_NUMBER = 1000


@dataclass(frozen=True, eq=False)
class SideRows:
    columns: list[Column]

    @cached_property
    def contents(self) -> pl.Series:
        """The same for two copies of one document, whose own ids and times differ."""
        return self._hashes([each for each in self.columns if each.is_money or not _is_a_copys_own(each)])

    @cached_property
    def whole(self) -> pl.Series:
        """The same only for rows that differ in nothing but their place."""
        return self._hashes([each for each in self.columns if not each.only_rises])

    def _hashes(self, columns: list[Column]) -> pl.Series:
        if not columns:
            return pl.zeros(len(self.columns[0].text), eager=True)
        return pl.DataFrame({str(place): each.text for place, each in enumerate(columns)}).hash_rows()


def _is_a_copys_own(column: Column) -> bool:
    return column.is_time or column.uniqueness == 1


@dataclass(frozen=True, eq=False)
class KeyValues:
    """A key's, on one side."""

    side: SideRows
    keys: pl.Series

    @cached_property
    def distinct(self) -> pl.Series:
        return self.keys.drop_nulls().unique()

    @cached_property
    def repeats(self) -> int:
        """Rows that have an earlier row's key, and aren't its copy."""
        return self.differing_in([self.side.contents])

    def differing_in(self, facts: Sequence[pl.Series]) -> int:
        """Rows that have an earlier row's key, but not its facts."""
        named = {f"fact{place}": fact for place, fact in enumerate(facts)}
        rows = pl.DataFrame({"key": self.keys, **named}).drop_nulls("key")
        return rows.n_unique() - len(self.distinct)

    @property
    def uniqueness(self) -> float:
        return len(self.distinct) / max(len(self.distinct) + self.repeats, 1)


@dataclass(frozen=True, eq=False)
class Key:
    links: tuple[Link, ...]
    sample: Sample
    sides: tuple[SideRows, SideRows]

    @cached_property
    def ours(self) -> KeyValues:
        return KeyValues(self.sides[0], key_of([link.source for link in self.links]))

    @cached_property
    def theirs(self) -> KeyValues:
        return KeyValues(self.sides[1], key_of([link.target for link in self.links]))

    def without(self, part: Link) -> "Key":
        return Key(tuple(link for link in self.links if link != part), self.sample, self.sides)

    @cached_property
    def shared(self) -> int:
        return int(self.ours.distinct.is_in(self.theirs.distinct.implode()).sum())

    @property
    def share(self) -> float:
        return self.shared / max(min(len(self.ours.distinct), len(self.theirs.distinct)), 1)

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing.by(self.sample, self.ours.keys, self.theirs.keys)

    @property
    def columns(self) -> list[Column]:
        return [column for link in self.links for column in link]

    @property
    def uniqueness(self) -> float:
        return min(self.ours.uniqueness, self.theirs.uniqueness)

    @property
    def is_unique(self) -> bool:
        """On either side, since the other may book in parts. A side of a few rows shows nothing by being so."""
        sides = ((self.ours, self.theirs), (self.theirs, self.ours))
        return any(not own.repeats and 2 * len(own.distinct) >= len(other.distinct) for own, other in sides)

    @property
    def named_as_key(self) -> int:
        return sum(headings.is_of_key(each.name) and not each.is_party for each in self.columns)

    @property
    def counts_rows(self) -> bool:
        return all(column.counts_rows for column in self.columns)

    @property
    def is_own_count(self) -> bool:
        """9, 10, 11 or D9, D10, D11. Two systems' counts may be in step so far, and won't stay so."""
        grows = (each.is_whole or each.glance.str.len_chars().n_unique() > 1 for each in self.columns)
        return self.counts_rows and all(grows)

    @property
    def has_time(self) -> bool:
        return any(column.is_time for column in self.columns)

    @property
    def is_bare(self) -> bool:
        """Nothing but whole numbers that start low, as any two lists have."""
        return all(column.is_whole and (column.serials < _SMALL_NUMBER).any() for column in self.columns)

    @cached_property
    def agreements(self) -> list[Agreement]:
        """Of the other columns. Times don't count: any two lists in order of time agree on them."""
        own = set(self.columns)
        others = (each for each in self.pairing.agreements if own.isdisjoint(each.link))
        return [each for each in others if not (each.link.source.is_time or each.link.source.is_counter)]

    @cached_property
    def witnesses(self) -> list[Agreement]:
        return [each for each in self.agreements if each.is_telling]

    @cached_property
    def fit(self) -> float:
        """About how many columns agree. The right pairs have the most."""
        best: dict[Column, float] = {}
        for each in self.pairing.agreements:
            best[each.link.source] = max(best.get(each.link.source, 0), each.beyond_chance)
        return sum(best.values())
