"""Wrapping that a file puts on a whole column isn't data. On only some rows, it is."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any

import polars as pl

from qsync_tui.connectors.files import file_limits
from qsync_tui.connectors.files.grid import Batches

_Rule = Callable[[pl.Expr], pl.Expr]
# What Excel takes for a number, what it shows in another form, and what it damages for good.
_AT_RISK = (r"[-+]?\d+(?:\.\d+)?", r"\d{12,}|\d+[Ee]\d+|\d\d?[-/]\d\d?", r"0\d+|\d{16,}")


@dataclass(frozen=True)
class _Wrap:
    on: _Rule  # true of every value that `off` would change
    off: _Rule
    sorts: _Rule  # each value into one of a few kinds
    possible: Callable[[set[Any]], bool]  # given the kinds in a part of the column
    whole: Callable[[set[Any]], bool] = lambda kinds: True  # given those in all of it


def _filled(cell: pl.Expr) -> pl.Expr:
    """WeChat writes / for an empty cell, and doesn't wrap it."""
    return cell.filter(cell.str.contains(r"\S") & (cell != "/"))


def _on_every(on: _Rule, off: _Rule) -> _Wrap:
    return _Wrap(on, off, lambda cell: on(_filled(cell)), lambda kinds: False not in kinds)


def _prefix(mark: str) -> _Wrap:
    return _on_every(lambda cell: cell.str.starts_with(mark), lambda cell: cell.str.strip_prefix(mark))


def _suffix(mark: str) -> _Wrap:
    return _on_every(lambda cell: cell.str.ends_with(mark), lambda cell: cell.str.strip_suffix(mark))


def _widths(cell: pl.Expr) -> pl.Expr:
    return pl.struct(chars=cell.str.len_chars(), size=cell.str.len_bytes()).filter(cell != "")


def _one_width(kinds: set[tuple[int, int]]) -> bool:
    """In characters, in bytes, or in GBK and on a screen, where a Chinese character takes two."""
    measures = zip(*((chars, size, chars + size) for chars, size in kinds), strict=True)
    return not kinds or any(len(set(widths)) == 1 for widths in measures)


def _guarded(cell: pl.Expr) -> pl.Expr:
    return cell.str.starts_with('="') & cell.str.ends_with('"') & (cell.str.len_bytes() > 2)


def _need(cell: pl.Expr) -> pl.Expr:
    """Whether it is guarded, and how much it needs to be. Exporters differ on where they draw the line."""
    forms = (rf'^(?:=")?(?:{form})"?$' for form in _AT_RISK)
    need = pl.max_horizontal(cell.str.contains(form).cast(pl.Int8) * need for need, form in enumerate(forms, 1))
    return pl.struct(guarded=_guarded(cell), need=need)


def _guards_all_in_need(kinds: set[tuple[bool, int]]) -> bool:
    most = {side: max((need for guarded, need in kinds if guarded is side), default=-1) for side in (True, False)}
    return most[True] > most[False]


# From the outside in, as a column may have several.
_WRAPS = (
    _suffix("\t"),
    _prefix("\t"),
    # Padding to one width leaves the longest values bare.
    _Wrap(
        lambda cell: cell.str.starts_with(" ") | cell.str.ends_with(" "),
        lambda cell: cell.str.strip_chars(" "),
        _widths,
        _one_width,
    ),
    _on_every(lambda cell: cell.str.starts_with("  "), lambda cell: cell.str.strip_chars_start(" ")),
    _on_every(lambda cell: cell.str.ends_with("  "), lambda cell: cell.str.strip_chars_end(" ")),
    *(wrap(mark) for mark in " \xa0\u3000" for wrap in (_prefix, _suffix)),
    _on_every(lambda cell: cell.str.contains("\t *$"), lambda cell: cell.str.replace("\t *$", "")),
    _prefix("`"),
    _on_every(lambda cell: cell.str.contains("(?s)^'.*'$"), lambda cell: cell.str.slice(1).str.strip_suffix("'")),
    _prefix("'"),
    _Wrap(
        lambda cell: cell.str.starts_with('="'),
        lambda cell: pl.when(_guarded(cell)).then(cell.str.slice(2).str.strip_suffix('"')).otherwise(cell),
        lambda cell: _need(_filled(cell)),
        lambda kinds: (False, len(_AT_RISK)) not in kinds,
        _guards_all_in_need,
    ),
)
_SHOWS_ANY = pl.any_horizontal(wrap.on(pl.col("value")) for wrap in _WRAPS)


def unwrapped(source: Batches, places: Sequence[str]) -> Batches:
    source = first_batch = _FirstBatch(source, places)
    for wrap in _WRAPS:
        source = _Unwrapping(source, wrap, places, first_batch)
    return source


class _FirstBatch:
    """If it has few rows, one look at all its cells is far quicker than a look at each column for each wrap."""

    def __init__(self, source: Batches, places: Sequence[str]) -> None:
        self._source = source
        self._places = places
        self.bare_columns: set[str] = set()

    def __call__(self) -> Iterator[pl.DataFrame]:
        for number, frame in enumerate(self._source()):
            if number == 0 and self._places and len(frame) <= file_limits.FEW_ROWS:
                cells = frame.select(self._places).unpivot()
                self.bare_columns = set(self._places) - set(cells.filter(_SHOWS_ANY)["variable"].unique())
            yield frame


class _Unwrapping:
    """Most columns rule a wrap out in their first rows. Only one that shows it, and doesn't, starts a second pass."""

    def __init__(self, source: Batches, wrap: _Wrap, places: Sequence[str], first_batch: _FirstBatch) -> None:
        self._source = source
        self._wrap = wrap
        self._first_batch = first_batch
        self._open: dict[str, set[Any]] = {place: set() for place in places}
        self._wrapped: list[str] = []

    def __call__(self) -> Iterator[pl.DataFrame]:
        for number, frame in enumerate(self._source()):
            skipped = self._first_batch.bare_columns if number == 0 else set()
            if number == 0:
                self._learn(frame.head(file_limits.GLANCE_ROWS), skipped)
            if self._shown(frame, skipped):
                self._learn(frame, skipped)
                if self._shown(frame, skipped):
                    self._settle()
            yield frame.with_columns(self._wrap.off(pl.col(self._wrapped))) if self._wrapped else frame

    def _shown(self, frame: pl.DataFrame, skipped: Set[str]) -> bool:
        places = self._open.keys() - skipped
        return bool(places) and any(frame.select(self._wrap.on(pl.col(at)).any() for at in places).row(0))

    def _learn(self, frame: pl.DataFrame, skipped: Set[str] = frozenset()) -> None:
        if not (places := self._open.keys() - skipped):
            return
        for found in frame.select(self._wrap.sorts(pl.col(at)).unique().implode().alias(at) for at in places):
            place = found.name
            self._open[place].update(tuple(kind.values()) if isinstance(kind, dict) else kind for kind in found[0])
            if not self._wrap.possible(self._open[place]):
                del self._open[place]

    def _settle(self) -> None:
        for frame in self._source():
            self._learn(frame)
            if not self._open:
                break
        self._wrapped = [place for place, kinds in self._open.items() if self._wrap.whole(kinds)]
        self._open = {}
