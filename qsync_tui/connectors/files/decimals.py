"""Numbers that only their column can settle. Each is rewritten as it would be written anywhere else.

in a column with    this        becomes
35,50               1.200       1200
35,50               1,200       1.200
88.00, and no DR    35.50 CR    35.50-      as on a card statement, where only credits are marked
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from qsync_tui.basics.errors import UsageError
from qsync_tui.connectors.files.file_limits import GLANCE_ROWS
from qsync_tui.connectors.files.grid import LINE, TYPED, Batches, byte_at
from qsync_tui.grammars.amount_columns import read_numbers
from qsync_tui.grammars.amounts import CREDIT, DEBIT, DRESS, EITHER_WAY, NUMBER_LIKE, SHOWS_COMMA, SHOWS_POINT
from qsync_tui.grammars.unicode_forms import in_form
from qsync_tui.wording.sentences.file_sentences import File

SUMMABLE = pl.Decimal(38, 6)  # leaves room to add up any number of amounts
_WRAPPING = f"`'=\" \t{TYPED}"
_MAY_BE_UNSETTLED = rf"(?m)\d[.,．，]\d{{3}}|{CREDIT}\s*$"


@dataclass
class _Evidence:
    comma: str | None = None  # a value that has a decimal comma
    point: str | None = None
    text: bool = False  # some value is no number
    debits: bool = False
    unmarked: bool = False  # some amount has neither CR nor DR

    def add(self, written: pl.Series) -> None:
        cells = _bare(written)
        numbers = cells.filter(_fits(cells, NUMBER_LIKE))
        self.comma = self.comma or _first(numbers, SHOWS_COMMA)
        self.point = self.point or _first(numbers, SHOWS_POINT)
        self.text = self.text or not _fits(cells, f"{NUMBER_LIKE}|{DRESS}").all()
        self.debits = self.debits or numbers.str.contains(f"{DEBIT}$").any()
        unmarked = numbers.filter(~numbers.str.contains(f"{CREDIT}$"))
        self.unmarked = self.unmarked or unmarked.str.contains("[1-9]").any()


@dataclass
class SettledNumbers:
    """The batches, rewritten. Only a value that needs settling starts a second pass."""

    source: Batches
    survey: Batches  # the witnesses, as they are written
    file: str
    places: Sequence[str]  # to rewrite
    wanted: Mapping[str, str]  # by place, the names of those in which a doubt is a refusal
    witnesses: Sequence[str]  # every column but the keys

    def __call__(self) -> Iterator[pl.DataFrame]:
        for frame in self.source():
            for place in _perhaps_unsettled(frame, self.places):
                frame = frame.with_columns(self._with_points(frame, place))
                frame = frame.with_columns(self._with_signed_credits(frame[place]))
            yield frame

    def _with_points(self, frame: pl.DataFrame, place: str) -> pl.Series:
        cells = frame[place]
        plain = in_form(cells, "NFKC")
        either = _fits(plain, EITHER_WAY)  # never a sheet's own number, which ends with its mark
        if not either.any():
            return cells
        seen = self._evidence[place]
        if seen.comma and not seen.point:
            return _swapped(plain).zip_with(either, cells)
        if place in self.wanted:
            line, value = frame.filter(either).select(LINE, place).row(0)
            self._check(seen, (self.file, str(line), self.wanted[place], value.strip()))
        return cells

    def _with_signed_credits(self, cells: pl.Series) -> pl.Series:
        credits = _fits(cells, rf"[^-(]*[0-9][^-]*{CREDIT}\s*") & _fits(cells, NUMBER_LIKE)
        if not credits.any():
            return cells
        seen = self._evidence[cells.name]
        is_amounts = cells.name in self.wanted or not seen.text
        if is_amounts and seen.unmarked and not seen.debits:
            return cells.str.replace(rf"\s*{CREDIT}\s*$", "-").zip_with(credits, cells)
        return cells

    def _check(self, seen: _Evidence, where: tuple[str, ...]) -> None:
        if seen.comma:
            raise UsageError(File.mixed_decimals(*where, seen.comma, seen.point))
        columns = [each for each in self._evidence.values() if not each.text]
        comma = next((each.comma for each in columns if each.comma), None)
        if comma and not seen.point and not any(each.point for each in columns):
            raise UsageError(File.unsure_decimals(*where, comma))

    @cached_property
    def _evidence(self) -> dict[str, _Evidence]:
        evidence = {place: _Evidence() for place in self.witnesses}
        for frame in self.survey():
            for place, seen in evidence.items():
                seen.add(frame[place])
        return evidence


def rough_numbers(written: pl.Series) -> pl.Series:
    """A batch's cells as amounts, or 0, before its whole column is known. They only serve as evidence."""
    cells = _bare(written)
    if _fits(cells, SHOWS_COMMA).any():
        cells = _swapped(cells).zip_with(_fits(cells, EITHER_WAY), cells)
    return read_numbers(cells).number.cast(SUMMABLE).fill_null(0)


def _perhaps_unsettled(frame: pl.DataFrame, places: Sequence[str]) -> list[str]:
    """Most columns are ruled out by one byte of each cell, or else by one search of all their cells together."""
    glance = frame.head(GLANCE_ROWS)
    amounts = _those(frame, _those(glance, places, _has_two_decimals), _has_two_decimals)
    others = [place for place in places if place not in amounts]
    return _those(frame, others, lambda place: pl.col(place).str.join("\n").str.contains(_MAY_BE_UNSETTLED))


def _has_two_decimals(place: str) -> pl.Expr:
    return (byte_at(place, -3) == ord(".")).all()


def _those(frame: pl.DataFrame, places: Sequence[str], holds: Callable[[str], pl.Expr]) -> list[str]:
    return [found.name for found in frame.select(map(holds, places)) if found.item()]


def _bare(cells: pl.Series) -> pl.Series:
    return in_form(cells, "NFKC").str.strip_chars(_WRAPPING)


def _swapped(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)


def _fits(cells: pl.Series, pattern: str) -> pl.Series:
    return cells.str.contains(f"^(?:{pattern})$").fill_null(False)


def _first(cells: pl.Series, pattern: str) -> str | None:
    found = cells.filter(_fits(cells, pattern))
    return found[0] if len(found) else None
