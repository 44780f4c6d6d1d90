"""The key: the columns whose values the sides share, that tell rows apart, and that pair rows which agree.

    id  no     phone    amount       id  ref    tel      total
    1   F0007  555-101  10.50        1   F0014  555-102   2.00
    2   F0014  555-102   2.00        2   F0021  555-101   7.25
    3   F0021  555-101   7.25

The ids are shared, but only count rows, and the rows that they pair differ. The phones are shared, but one comes
twice. The amounts are money. That leaves `no` and `ref`. Where nothing is left, there is no key: a wrong one is worse.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import polars as pl

from qsync_tui.grammars import headings
from qsync_tui.inference.agreement import Link
from qsync_tui.inference.candidate_keys import Key, SideRows
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.key_proofs import LEAST_SHARE, MANY_SHARED, is_sure
from qsync_tui.inference.samples import Sample

_ALMOST_UNIQUE = 0.97
_UNIQUE_BY_LUCK = 0.9  # any further column is likely to tell the rest apart
_MOST_TRIED, _MOST_LEADS, _MOST_PARTS = 8, 4, 10
_LONGEST_KEY = 3
_AS_GOOD = 0.75  # of a column's agreement. A key that pairs only some rows may pick those in which one more agrees


def find_key(sample: Sample) -> Key | None:
    if not (sample.source and sample.target):
        return None
    search = _Search(sample, (SideRows(sample.source), SideRows(sample.target)), _overlaps(sample))
    return next(filter(None, map(_best, search.by_preference())), None)


@dataclass(frozen=True)
class _Search:
    sample: Sample
    sides: tuple[SideRows, SideRows]
    links: list[Link]

    def by_preference(self) -> Iterator[list[Key]]:
        """One column; several; one that is named as a key and almost unique; and last of all, a time."""
        yield [each for each in self._unique_alone if not each.links[0].source.is_time]
        for length in range(2, _LONGEST_KEY + 1):
            yield self._unique_together(length)
        yield [each for each in self._alone if each.uniqueness >= _ALMOST_UNIQUE and each.named_as_key]
        yield [each for each in self._unique_alone if each.uniqueness == 1]

    @cached_property
    def _alone(self) -> list[Key]:
        likeliest = self.links[: _MOST_TRIED * 3]
        return [Key((link,), self.sample, self.sides) for link in likeliest if _could_be_alone(link)]

    @cached_property
    def _unique_alone(self) -> list[Key]:
        return [each for each in self._alone if each.is_unique]

    def _unique_together(self, length: int) -> list[Key]:
        keys = (Key(parts, self.sample, self.sides) for parts in _combinations(self.links, length))
        return [each for each in keys if _is_unique_together(each) and _needs_every_part(each)]


def _is_unique_together(key: Key) -> bool:
    """A day and a customer tell most payments apart, but are a key only where they tell all apart."""
    if key.has_time and not key.named_as_key:
        return key.uniqueness == 1 and not (key.ours.keys.has_nulls() or key.theirs.keys.has_nulls())
    return key.is_unique and key.uniqueness > 0.5


def _needs_every_part(key: Key) -> bool:
    """Anything beside columns that are nearly unique makes them so by luck. A line's number does by design.

    A sample of a large file may hold few lines of any one document, and so can't show this.
    """
    if key.sample.is_partial:
        return True
    return all(_numbers_lines(link) or key.without(link).uniqueness <= _UNIQUE_BY_LUCK for link in key.links)


def _numbers_lines(link: Link) -> bool:
    """Most documents have only their first line."""
    return all(each.is_whole and each.serials.min() == each.serials.mode().min() for each in link)


def _overlaps(sample: Sample) -> list[Link]:
    """The columns that have values in common, those with the most first."""
    counts = _values_in(sample.source).join(_values_in(sample.target), on="value")
    counts = counts.group_by("column", "column_right").len()
    links = []
    for ours, theirs, shared in counts.sort("len", "column", "column_right", descending=[True, False, False]).rows():
        link = Link(sample.source[ours], sample.target[theirs])
        is_enough = shared >= min(LEAST_SHARE * min(each.distinct for each in link), MANY_SHARED)
        if is_enough and not all(each.is_counter for each in link):
            links.append(link)
    return links


def _values_in(columns: list[Column]) -> pl.DataFrame:
    """Each value that could be part of a key, with its column's place."""
    frames = [pl.DataFrame(schema={"value": pl.String, "column": pl.Int32})]
    for place, column in enumerate(columns):
        if _could_be_part(column):
            frames.append(column.folded.unique().to_frame("value").with_columns(column=pl.lit(place, pl.Int32)))
    return pl.concat(frames)


def _could_be_part(column: Column) -> bool:
    counts_rows = column.is_counter and headings.is_row_number(column.name) and column.uniqueness == 1
    return not (column.is_money or counts_rows or headings.is_of_quantity(column.name))


def _could_be_alone(link: Link) -> bool:
    """Whole numbers of any length, with no word of a key above them, may be an amount in fen."""
    is_measure = all(each.is_number and each.glance.str.len_chars().n_unique() > 1 for each in link)
    least, most = sorted(each.uniqueness for each in link)
    return not is_measure and most > 0.5 and least > 0.15


def _combinations(links: list[Link], length: int) -> Iterator[tuple[Link, ...]]:
    links = [link for link in links if _could_be_joined(link)]
    for place, lead in enumerate(links[:_MOST_LEADS]):
        for rest in combinations(links[place + 1 :][:_MOST_PARTS], length - 1):
            columns = {column for link in (lead, *rest) for column in link}
            if len(columns) == 2 * length:
                yield lead, *rest


def _could_be_joined(link: Link) -> bool:
    """The line numbers 1 to 3 are among any side's ids, but aren't those. A clerk tells rows apart only by luck."""
    if any((each.is_counter and each.uniqueness == 1) or headings.is_of_clerk(each.name) for each in link):
        return False
    fewer, more = sorted(each.distinct for each in link)
    return fewer > 1 and (more <= 20 * fewer or not link.source.is_whole)


def _best(keys: list[Key]) -> Key | None:
    keys = sorted(keys, key=lambda key: (-key.shared, _rank(key)))[:_MOST_TRIED]
    sure = list(filter(is_sure, keys))
    if not sure:
        return None
    best_fit = max(key.fit for key in sure)
    sure = [key for key in sure if key.fit >= best_fit - _AS_GOOD]
    most_shared = max(key.shared for key in sure)
    return min((key for key in sure if key.shared >= 0.8 * most_shared), key=_rank)


def _rank(key: Key) -> tuple[float, ...]:
    """Among keys that pair the rows equally well, the one that an operator would name. The least comes first."""
    return (
        key.is_own_count,
        len(key.links) > 1 and key.links[0].source.uniqueness > _UNIQUE_BY_LUCK,
        len(key.links) > 1 and not any(map(_numbers_lines, key.links[1:])),
        key.ours.repeats + key.theirs.repeats,
        any(_is_words(column) for column in key.columns[:2]),
        -_combinations_of_values(key),
        -key.named_as_key,
        any(column.is_party for column in key.columns),
        key.counts_rows,
        sum(column.is_time for column in key.columns),
        -key.shared,
    )


def _combinations_of_values(key: Key) -> int:
    """In a few rows, a store or a clerk may stand in for a part of the key, but it has fewer values."""
    return math.prod(link.source.distinct for link in key.links) if len(key.links) > 1 else 0


def _is_words(column: Column) -> bool:
    return column.share_like(r"\S*[0-9]\S*") < 0.5
