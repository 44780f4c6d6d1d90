"""A file's own count and totals are its proof: its rows must bear them out.

    P001,1200.00
    P002,-35.50
    #交易合计：3笔       a doubt: it holds 2 rows
    合计,1171.51         a doubt: they add up to 1164.50

An honest total may be of one section, leave out cancelled rows, or take payments out from payments in, and none of
those is a doubt. Nor is a count that is too low, since a file may count orders and list their lines.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate
from math import isqrt
from typing import Any

import polars as pl

from qsync_tui.connectors.files.decimals import SUMMABLE
from qsync_tui.connectors.files.file_claims import Aside, Count, Figure, counts_in, figures_in
from qsync_tui.connectors.files.grid import LINE
from qsync_tui.connectors.files.heading_words import holds_codes, holds_money
from qsync_tui.grammars.amount_columns import read_numbers
from qsync_tui.grammars.amounts import EITHER_WAY, money, read_number
from qsync_tui.wording.messages import Message
from qsync_tui.wording.sentences.file_sentences import File

_MOST_KINDS = 6  # values of a column such as 收/支 or a status. Every way to add and subtract them is tried
_CENT = Decimal("0.01")
_ZERO = Decimal(0)
_NEVER_ADDED = re.compile(r"累计|余额|结[余存]|[均率]|单价|(?i:balance|running|average|avg|rate|price|%)")
_COUNTS_ITSELF = re.compile(r"笔数|单数|条数|(?i:(?<![a-z])(?:count|transactions|payments)(?![a-z]))")


@dataclass(frozen=True)
class OwnTotals:
    file: str
    headings: Mapping[str, str]  # by place, of every column but the keys
    wanted: Collection[str]  # places
    amounts: Collection[str]  # those of them that were named as money
    asides: Sequence[Aside]
    rows: int
    read: Callable[[Sequence[str]], Iterator[pl.DataFrame]]  # the documents: these places, cleaned, and their LINE

    def doubts(self) -> list[Message]:
        return self._too_few_rows() or self._other_sums()

    def _too_few_rows(self) -> list[Message]:
        counts = [count for aside in self.asides for count in counts_in(aside)]
        if not counts or any(map(_COUNTS_ITSELF.search, self.headings.values())):  # then each row stands for several
            return []
        stated = _rows_stated(counts, self.rows)
        line = max(counts, key=lambda count: count.rows).line
        return [File.counts_more(self.file, str(line), stated, self.rows)] if stated > self.rows else []

    def _other_sums(self) -> list[Message]:
        figures: dict[str, list[Figure]] = defaultdict(list)
        for aside in self.asides:
            for figure in figures_in(aside, self.headings, self.rows):
                if self._is_added_up(figure.place):
                    figures[figure.place].append(figure)
        if not figures:
            return []
        doubts = []
        for place, column in self._columns(list(figures)).items():
            if wrong := self._unexplained(place, column, figures[place]):
                values = (self.headings[place], wrong.text, money(column.total))
                doubts.append(File.adds_up_otherwise(self.file, str(wrong.line), *values))
        return doubts

    def _is_added_up(self, place: str) -> bool:
        heading = self.headings.get(place)
        if heading is None or _NEVER_ADDED.search(heading):
            return False
        could_be_summed = place in self.wanted or holds_money(heading)
        return place in self.amounts or (could_be_summed and not holds_codes(heading))

    def _columns(self, places: list[str]) -> dict[str, "_Column"]:
        """Those whose every value can be read. One that can't is a finding already."""
        lines = pl.Series([aside.line for aside in self.asides], dtype=pl.Int64)
        sections = {place: [_ZERO] * (len(lines) + 1) for place in places}
        first_section = len(lines)
        for frame in self.read(places):
            section_of_row = lines.search_sorted(frame[LINE])
            first_section = min([first_section, *section_of_row.head(1)])
            for place in list(sections):
                amounts = _amounts(frame[place])
                if amounts.has_nulls():
                    del sections[place]
                    continue
                for section, amount in _sums_by(section_of_row, amounts):
                    sections[place][section] += amount
        above_all_rows = set(lines.head(first_section))
        return {place: _Column(list(lines), sums, above_all_rows, self.rows) for place, sums in sections.items()}

    def _unexplained(self, place: str, column: "_Column", figures: list[Figure]) -> Figure | None:
        left = column.not_borne_out(figures)
        if not left or column.is_near(sum(_readings(figure)[0] for figure in left), [column.total]):
            return None  # together they are the whole, as the totals of the stores are
        by_kinds = self._sums_of_kinds(place)
        for figure in left:
            if not any(column.is_near(number, by_kinds) for number in _readings(figure)):
                return figure
        return None

    def _sums_of_kinds(self, place: str) -> list[Decimal]:
        """What the rows come to where each kind of row is added, subtracted or left out.

        The kinds are the values of one other column, or the signs of the amounts themselves.
        """
        kinds: dict[str, dict[Any, Decimal]] = {other: defaultdict(Decimal) for other in self.headings}
        for frame in self.read(list(kinds)):
            amounts = _amounts(frame[place])
            frame = frame.with_columns((amounts > 0).cast(pl.String).alias(place))
            for other in list(kinds):
                if not _add_by_kind(kinds[other], frame[other], amounts):
                    del kinds[other]
        return sorted({total for sums in kinds.values() for total in _signed_sums(sums.values())})


class _Column:
    """One column's running sum, at each line that is no document."""

    def __init__(self, lines: list[int], sections: list[Decimal], above_all_rows: set[int], rows: int) -> None:
        running = list(accumulate(sections))
        self.total = running[-1]
        self._at = dict(zip(lines, running, strict=False))
        self._stops = sorted({_ZERO, *running})
        self._above_all_rows = above_all_rows
        # A spreadsheet rounds each row for showing, and adds up the unrounded ones.
        self._rounding = _CENT * isqrt(rows) if rows > 1 else _ZERO

    def not_borne_out(self, figures: list[Figure]) -> list[Figure]:
        brought = [number for each in figures if each.is_brought_forward for number in _readings(each)]
        totals = [figure for figure in figures if not figure.is_brought_forward and _readings(figure)]
        return [figure for figure in totals if not self._bears_out(figure, totals[0], brought[:1])]

    def _bears_out(self, figure: Figure, first: Figure, brought: list[Decimal]) -> bool:
        """Whether it is the sum of all the rows, or of those between it and another line that is no document."""
        direction = 1 if first.line in self._above_all_rows else -1  # whether totals stand above their rows or below
        for number in _readings(figure):
            for own in (number, *(number - opening for opening in brought)):
                other_end = self._at[figure.line] + direction * own
                if self.is_near(abs(own), [abs(self.total)]) or self._is_among(other_end, self._stops, own):
                    return True
        return False

    def is_near(self, number: Any, sums: Sequence[Decimal]) -> bool:
        return self._is_among(number, sums, number)

    def _is_among(self, number: Decimal, sums: Sequence[Decimal], written: Decimal) -> bool:
        half_a_unit = Decimal("0.5").scaleb(min(int(written.as_tuple().exponent), 0))
        slack = max(self._rounding, half_a_unit)
        nearest = bisect_left(sums, number - slack)
        return nearest < len(sums) and sums[nearest] <= number + slack


def _rows_stated(counts: list[Count], rows: int) -> int:
    parts = sum(count.rows for count in counts if count.is_part)
    by_label: dict[str, list[int]] = defaultdict(list)
    for count in counts:
        if not count.is_part:
            by_label[count.label].append(count.rows)
    labelled = [_in_all(each, rows) for each in by_label.values()]
    return _in_all([parts, *labelled], rows)


def _in_all(counts: list[int], rows: int) -> int:
    """Counts add up, unless the largest is the whole: it equals the rows, or it equals the others together."""
    largest = max(counts)
    return largest if largest == rows or 2 * largest == sum(counts) else sum(counts)


def _readings(figure: Figure) -> list[Decimal]:
    """1.200 may be either. The rows decide."""
    texts = [figure.text]
    if re.fullmatch(EITHER_WAY, figure.text):
        texts.append(figure.text.replace(".", "").replace(",", "."))
    return [number for number in map(read_number, texts) if number is not None]


def _amounts(cells: pl.Series) -> pl.Series:
    """Null where a cell has digits and can't be read."""
    amounts = read_numbers(cells).number.cast(SUMMABLE)
    return amounts.fill_null(0).set(amounts.is_null() & cells.str.contains(r"\d"), None)


def _sums_by(groups: pl.Series, amounts: pl.Series) -> list[tuple[Any, ...]]:
    return pl.DataFrame({"group": groups, "amount": amounts}).group_by("group").sum().rows()


def _add_by_kind(sums: dict[Any, Decimal], kinds: pl.Series, amounts: pl.Series) -> bool:
    """Returns whether the column still looks like kinds: few values, and no numbers of documents or dates."""
    if kinds.n_unique() > _MOST_KINDS or kinds.str.contains("[0-9]{3}").any():
        return False
    for kind, amount in _sums_by(kinds, amounts):
        sums[kind] += amount
    return len(sums) <= _MOST_KINDS


def _signed_sums(parts: Iterable[Decimal]) -> set[Decimal]:
    sums = {_ZERO}
    for part in parts:
        sums = {total + sign * part for total in sums for sign in (1, 0, -1)}
    return sums
