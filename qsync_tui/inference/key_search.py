"""The key: the columns whose values the sides share, that tell rows apart, and that pair rows which agree.

    id  no     phone    amount       id  ref    tel      total
    1   F0007  555-101  10.50        1   F0014  555-102   2.00
    2   F0014  555-102   2.00        2   F0021  555-101   7.25
    3   F0021  555-101   7.25

The ids are shared, but only count rows, and the rows that they pair differ. The phones are shared, but one comes
twice. The amounts are money. That leaves `no` and `ref`. Where nothing is left, there is no key: a wrong one is worse.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import polars as pl

from qsync_tui.grammars import headings
from qsync_tui.inference.agreement import Agreement, Link, Pairing, key_of
from qsync_tui.inference.column_kinds import Column
from qsync_tui.inference.samples import Sample

_LEAST_SHARE = 0.05  # of the smaller side's values, where other columns bear the pairs out
_SHARE_ALONE = 0.5  # where none does
_MANY_SHARED = 200  # values, which chance doesn't give
_ALMOST_UNIQUE = 0.97
_DENSE = 0.3  # of the numbers between its least and its greatest. Two such columns overlap by chance
_MOST_TRIED, _MOST_LEADS, _MOST_PARTS = 8, 4, 10
_LONGEST_KEY = 3
_AS_GOOD = 0.25  # of a column's agreement


@dataclass(frozen=True, eq=False)
class _Side:
    columns: list[Column]

    @cached_property
    def contents(self) -> pl.Series:
        """The same for two copies of one document, whose own ids and times differ."""
        kept = [each for each in self.columns if each.is_money or not (each.is_time or each.uniqueness == 1)]
        parts = {str(place): each.text for place, each in enumerate(kept)}
        return pl.DataFrame(parts).hash_rows() if parts else pl.zeros(len(self.columns[0].text), eager=True)


@dataclass(frozen=True, eq=False)
class _Values:
    """A key's, on one side."""

    side: _Side
    keys: pl.Series

    @cached_property
    def distinct(self) -> pl.Series:
        return self.keys.drop_nulls().unique()

    @cached_property
    def repeats(self) -> int:
        """Rows that have an earlier row's key, and aren't its copy."""
        rows = pl.DataFrame({"key": self.keys, "contents": self.side.contents}).drop_nulls()
        return rows.n_unique() - len(self.distinct)

    @property
    def uniqueness(self) -> float:
        return len(self.distinct) / max(len(self.distinct) + self.repeats, 1)


@dataclass(frozen=True, eq=False)
class Key:
    links: tuple[Link, ...]
    sample: Sample
    ours: _Values
    theirs: _Values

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
    def is_unique(self) -> bool:
        """On either side, since the other may book in parts. A side of a few rows shows nothing by being so."""
        sides = ((self.ours, self.theirs), (self.theirs, self.ours))
        return any(not own.repeats and 2 * len(own.distinct) >= len(other.distinct) for own, other in sides)

    @property
    def named_as_key(self) -> int:
        return sum(headings.is_of_key(each.name) and not headings.is_of_party(each.name) for each in self.columns)

    @property
    def counts_rows(self) -> bool:
        return all(column.counts_rows for column in self.columns)

    @cached_property
    def witnesses(self) -> list[Agreement]:
        """Times don't count: any two lists in order of time agree on them."""
        own = self.columns
        others = (each for each in self.pairing.agreements if not {*each.link} & {*own})
        return [
            each for each in others if each.is_telling and not (each.link.source.is_time or each.link.source.is_counter)
        ]

    @cached_property
    def fit(self) -> float:
        """About how many columns agree. The right pairs have the most."""
        best: dict[Column, float] = {}
        for each in self.pairing.agreements:
            best[each.link.source] = max(best.get(each.link.source, 0), each.beyond_chance)
        return sum(best.values())


def find_key(sample: Sample) -> Key | None:
    if not (sample.source and sample.target):
        return None
    sides = _Side(sample.source), _Side(sample.target)

    def key(*links: Link) -> Key:
        ours = _Values(sides[0], key_of([link.source for link in links]))
        return Key(links, sample, ours, _Values(sides[1], key_of([link.target for link in links])))

    links = _overlaps(sample)
    singles = [key(link) for link in links[: _MOST_TRIED * 3] if _could_be_alone(link)]
    unique = [each for each in singles if each.is_unique]
    if found := _best([each for each in unique if not each.links[0].source.is_time]):
        return found
    for length in range(2, _LONGEST_KEY + 1):
        joined = [key(*parts) for parts in _combinations(links, length, sample)]
        if found := _best([each for each in joined if _is_unique_together(each)]):
            return found
    almost = [each for each in singles if _uniqueness(each) >= _ALMOST_UNIQUE and each.named_as_key]
    return _best(almost) or _best([each for each in unique if _uniqueness(each) == 1])


def _is_unique_together(key: Key) -> bool:
    """A day and a customer tell most payments apart, but are a key only where they tell all apart."""
    if any(column.is_time for column in key.columns) and not key.named_as_key:
        return _uniqueness(key) == 1 and not (key.ours.keys.has_nulls() or key.theirs.keys.has_nulls())
    return key.is_unique and _uniqueness(key) > 0.5


def _uniqueness(key: Key) -> float:
    return min(key.ours.uniqueness, key.theirs.uniqueness)


def _overlaps(sample: Sample) -> list[Link]:
    """The columns that have values in common, those with the most first."""
    lists = []
    for columns in (sample.source, sample.target):
        usable = ((place, each) for place, each in enumerate(columns) if _could_be_part(each))
        frames = [each.folded.unique().to_frame("value").with_columns(column=pl.lit(place)) for place, each in usable]
        if not frames:
            return []
        lists.append(pl.concat(frames))
    counts = lists[0].join(lists[1], on="value").group_by("column", "column_right").len()
    links = []
    for ours, theirs, shared in counts.sort("len", "column", "column_right", descending=[True, False, False]).rows():
        link = Link(sample.source[ours], sample.target[theirs])
        is_enough = shared >= min(_LEAST_SHARE * min(each.distinct for each in link), _MANY_SHARED)
        if is_enough and not all(each.is_counter for each in link):
            links.append(link)
    return links


def _could_be_part(column: Column) -> bool:
    counts_rows = column.is_counter and headings.is_row_number(column.name) and column.uniqueness == 1
    return not (column.is_money or counts_rows or headings.is_of_quantity(column.name))


def _could_be_alone(link: Link) -> bool:
    """Whole numbers of any length, with no word of a key above them, may be an amount in fen."""
    is_measure = all(each.is_number and each.glance.str.len_chars().n_unique() > 1 for each in link)
    least, most = sorted(each.uniqueness for each in link)
    return not is_measure and most > 0.5 and least > 0.15


def _combinations(links: list[Link], length: int, sample: Sample) -> Iterator[tuple[Link, ...]]:
    links = [link for link in links if not any(each.is_counter and each.uniqueness == 1 for each in link)]
    links = [link for link in links if _has_like_ranges(link)]
    for place, lead in enumerate(links[:_MOST_LEADS]):
        is_nearly_unique = min(each.uniqueness for each in lead) > 0.9 and not sample.is_partial
        for rest in combinations(links[place + 1 :][:_MOST_PARTS], length - 1):
            parts = (lead, *rest)
            # Anything beside a column that is nearly unique makes it so by luck. A line's number does by design.
            is_luck = is_nearly_unique and not all(_numbers_lines(link) for link in rest)
            if not is_luck and len({column for link in parts for column in link}) == 2 * length:
                yield parts


def _has_like_ranges(link: Link) -> bool:
    """The line numbers 1 to 3 are among any side's ids, but aren't those."""
    fewer, more = sorted(each.distinct for each in link)
    return fewer > 1 and (more <= 20 * fewer or not link.source.is_whole)


def _numbers_lines(link: Link) -> bool:
    """Most documents have only their first line."""
    return all(each.is_whole and each.serials.min() == each.serials.mode().min() for each in link)


def _best(keys: list[Key]) -> Key | None:
    keys = sorted(keys, key=lambda key: (-key.shared, _rank(key)))[:_MOST_TRIED]
    sure = [key for key in keys if _is_sure(key)]
    if not sure:
        return None
    best_fit = max(key.fit for key in sure)
    sure = [key for key in sure if key.fit >= best_fit - _AS_GOOD]
    most_shared = max(key.shared for key in sure)
    return min((key for key in sure if key.shared >= 0.8 * most_shared), key=_rank)


def _rank(key: Key) -> tuple[float, ...]:
    """Among keys that pair the rows equally well, the one that an operator would name."""
    is_words = any(column.share_like(r"\S*[0-9]\S*") < 0.5 for column in key.columns[:2])
    times = sum(column.is_time for column in key.columns)
    lead_is_unique = len(key.links) > 1 and key.links[0].source.uniqueness > 0.9
    repeats = key.ours.repeats + key.theirs.repeats
    return lead_is_unique, repeats, is_words, -key.named_as_key, key.counts_rows, times, -key.shared


def _is_sure(key: Key) -> bool:
    is_bare = all(column.is_whole and (column.serials.min() or 0) < 1000 for column in key.columns)  # type: ignore[operator]
    if not key.shared or (key.counts_rows and (is_bare or _has_slipped(key))):
        return False
    if _repeats_among_strangers(key):
        return False
    if key.witnesses or _has_money_in_ratio(key):
        return key.share >= _LEAST_SHARE or key.shared >= _MANY_SHARED
    if is_bare or any(column.is_time for column in key.columns):
        return False
    has_money = all(any(each.is_money for each in side) for side in (key.sample.source, key.sample.target))
    # Two systems' own serial numbers overlap, and only the money would show that they pair strangers.
    if has_money and _is_dense(key) and not _some_money_agrees(key):
        return False
    is_shared_enough = key.share >= _SHARE_ALONE or (key.shared >= _MANY_SHARED and not _is_dense(key))
    return is_shared_enough and (key.shared > 1 or key.named_as_key > 0)


def _repeats_among_strangers(key: Key) -> bool:
    """A document's parts share its store and its customer. Two documents of one customer share only that."""
    for index, values in enumerate((key.ours, key.theirs)):
        if not values.repeats:
            continue
        if any(headings.is_of_party(column.name) for column in key.columns):
            return True
        facts = (each.link[index] for each in key.witnesses if each.chance < 0.5)
        facts = (column for column in facts if not column.is_number)
        rows = pl.DataFrame([values.keys, *(each.text.alias(f"fact{place}") for place, each in enumerate(facts))])
        if 2 * (rows.drop_nulls("key").n_unique() - len(values.distinct)) > values.repeats:
            return True
    return False


def _is_dense(key: Key) -> bool:
    serials = key.links[0].source.serials.drop_nulls()
    return len(serials) > 0 and serials.n_unique() >= _DENSE * (int(serials.max()) - int(serials.min()) + 1)  # type: ignore[arg-type]


def _some_money_agrees(key: Key) -> bool:
    """Of so few pairs that no agreement could be telling."""
    agreements = (each for each in key.pairing.agreements if each.link.source.is_money)
    return len(key.pairing) < 10 and (len(key.pairing) < 3 or any(each.share >= 0.3 for each in agreements))


def _has_money_in_ratio(key: Key) -> bool:
    ours, theirs = ([each for each in side if each.is_number] for side in (key.sample.source, key.sample.target))
    links = (Link(source, target) for source in ours for target in theirs if source.is_money or target.is_money)
    return any(key.pairing.ratio(link.source.numbers, link.target.numbers) for link in links)


def _has_slipped(key: Key) -> bool:
    """After a missing row, two counters pair each row with its neighbour, so the values that differ are all there."""
    if not key.witnesses:
        return False
    link = min(key.witnesses, key=lambda each: each.chance).link
    ours, theirs = key.pairing.ours(link.source.text), key.pairing.theirs(link.target.text)
    differ = ours.ne_missing(theirs)
    elsewhere = int(ours.filter(differ).is_in(theirs.filter(differ).implode()).sum())
    return elsewhere > 2 and 2 * elsewhere > int(differ.sum())
