"""In a column that writes 12,50, the values 1.200 and 1,200 mean the opposite of what they do elsewhere."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from qsync_tui.connectors.files.grid import LINE, TYPED, Batches, byte_at
from qsync_tui.connectors.files.numbers import DRESS, NUMBER, SHOWS_COMMA, SHOWS_POINT
from qsync_tui.display.sentences.files import File
from qsync_tui.errors import UsageError

_EITHER = rf"^{DRESS}[1-9][0-9]{{0,2}}(?:,[0-9]{{3}}|(?:\.[0-9]{{3}})+){DRESS}$"


@dataclass
class _Evidence:
    comma: str | None = None
    point: str | None = None
    text: bool = False

    def add(self, cells: pl.Series) -> None:
        self.comma = self.comma or _first(cells, SHOWS_COMMA)
        self.point = self.point or _first(cells, SHOWS_POINT)
        self.text = self.text or not cells.str.contains(f"^(?:{NUMBER}|{DRESS})$").all()


@dataclass
class WithPoints:
    """The batches, with such values written as they would be elsewhere. Only such a value starts a second pass."""

    source: Batches
    survey: Batches  # the witnesses, as they are written
    file: str
    places: Sequence[str]  # to rewrite
    wanted: Mapping[str, str]  # by place, the names of those in which a doubt is a refusal
    witnesses: Sequence[str]  # every column but the keys

    def __call__(self) -> Iterator[pl.DataFrame]:
        for frame in self.source():
            yield frame.with_columns(self._rewritten(frame, place) for place in self.places)

    def _rewritten(self, frame: pl.DataFrame, place: str) -> pl.Series:
        cells = frame[place]
        if frame.select((byte_at(place, -3) == ord(".")).all()).item():  # two decimals: no need of a pattern
            return cells
        either = cells.str.contains(_EITHER)
        if not either.any() or not (either := either & ~cells.str.ends_with(TYPED)).any():
            return cells
        seen = self._evidence[place]
        if seen.comma and not seen.point:
            swapped = cells.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
            return swapped.zip_with(either.fill_null(False), cells)
        if place in self.wanted:
            line, value = frame.filter(either).select(LINE, place).row(0)
            self._check(seen, (self.file, str(line), self.wanted[place], value.strip()))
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


def _first(cells: pl.Series, pattern: str) -> str | None:
    found = cells.filter(cells.str.contains(pattern))
    return found[0].strip().removesuffix(TYPED) if len(found) else None
