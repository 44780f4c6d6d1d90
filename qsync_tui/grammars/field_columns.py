"""One field of many rows. Text and numbers stay in Polars, and anything else is a Python value beside them.

    the rows' values    text      kind      others
    "007"               007       TEXT
    12                  12        WHOLE
    0.10                0.10      DECIMAL
    null                          NULL
    (no such field)               LACKING
    [1, 2]                        OTHER     [[1, 2]]

Whatever has no column expression goes through `for_each_distinct`, so that it is written once, for one row.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeVar

import polars as pl

from qsync_tui.basics.frames import filled
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.field_paths import ABSENT

_Name = TypeVar("_Name")
TEXT, WHOLE, DECIMAL, NULL, LACKING, OTHER = range(6)  # OTHER + 1 is the second of the others, and so on
KIND = pl.UInt32
_KINDS: dict[type, int] = {str: TEXT, int: WHOLE, exact_json.Number: DECIMAL, Decimal: DECIMAL}
_KINDS |= {type(None): NULL, type(ABSENT): LACKING}
_VALUES: dict[int, Callable[[str], Any]] = {TEXT: str, WHOLE: int, DECIMAL: exact_json.Number}


@dataclass(frozen=True)
class FieldColumn:
    text: pl.Series
    kind: pl.Series
    others: Sequence[Any] = ()

    @classmethod
    def of(cls, values: Sequence[Any]) -> "FieldColumn":
        types = set(map(type, values))
        if types <= {str, type(None)}:
            return cls.of_texts(pl.Series(values, dtype=pl.String))
        if types in ({int}, {exact_json.Number}):
            return cls.of_texts(pl.Series(list(map(str, values)), dtype=pl.String), _KINDS[types.pop()])
        if types == {type(ABSENT)}:
            return cls(filled(None, len(values), pl.String), filled(LACKING, len(values), KIND))
        texts = []
        kinds = []
        others = list[Any]()
        for value in values:
            kind = _KINDS.get(type(value), OTHER + len(others))
            texts.append(str(value) if kind <= DECIMAL else None)
            kinds.append(kind)
            if kind >= OTHER:
                others.append(value)
        return cls(pl.Series(texts, dtype=pl.String), pl.Series(kinds, dtype=KIND), others)

    @classmethod
    def of_texts(cls, texts: pl.Series, kind: int = TEXT) -> "FieldColumn":
        """Each is of this kind, or else null."""
        if texts.has_nulls():
            return cls(texts, texts.is_null().cast(KIND) * (NULL - kind) + kind)
        return cls(texts, filled(kind, len(texts), KIND))

    @classmethod
    def joined(cls, columns: Sequence["FieldColumn"]) -> "FieldColumn":
        kinds = []
        others = list[Any]()
        for column in columns:
            kinds.append(column._kinds_after(others))
            others += column.others
        texts = [column.text for column in columns]
        return cls(pl.concat(texts, rechunk=True), pl.concat(kinds, rechunk=True), others)

    def _kinds_after(self, others: Sequence[Any]) -> pl.Series:
        """Its kinds, once its own others are listed behind these."""
        if not (self.others and others):
            return self.kind
        return self.kind + (self.kind >= OTHER).cast(KIND) * len(others)

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def last_kind(self) -> int:
        """The highest that it has. A column of nothing but text has TEXT."""
        return self.kind.max() or TEXT  # type: ignore[return-value]

    def to_list(self) -> list[Any]:
        texts = self.text.to_list()
        if self.last_kind == TEXT:
            return texts
        rest = [None, ABSENT, *self.others]
        pairs = zip(texts, self.kind.to_list(), strict=True)
        return [_VALUES[kind](text) if kind < NULL else rest[kind - NULL] for text, kind in pairs]

    def gather(self, places: pl.Series) -> "FieldColumn":
        return FieldColumn(self.text.gather(places), self.kind.gather(places), self.others)

    def replaced(self, places: pl.Series, new: "FieldColumn") -> "FieldColumn":
        """With the values of `new` at these places, which are in order."""
        if places.is_empty():
            return self
        if len(places) == len(self):
            return new
        text = self.text.clone().scatter(places, new.text)
        kind = self.kind.clone().scatter(places, new._kinds_after(self.others))
        return FieldColumn(text, kind, [*self.others, *new.others])

    def or_else(self, other: Callable[[pl.Series], "FieldColumn"]) -> "FieldColumn":
        """Where a row lacks the field, what `other` gives for those places."""
        if self.last_kind < LACKING:
            return self
        places = (self.kind == LACKING).arg_true()
        return self.replaced(places, other(places)) if len(places) else self

    def read(self, is_itself: pl.Series, read: Callable[[Any], str | None]) -> pl.Series:
        """What `read` gives for each value. Where `is_itself`, that is known to be the value's own text."""
        places = (~is_itself).arg_true()
        if places.is_empty():
            return self.text
        rest = for_each_distinct({"value": self.gather(places)}, len(places), lambda row: read(row["value"]))
        return self.text.clone().scatter(places, rest.text)


def repeated(value: Any, rows: int) -> FieldColumn:
    one = FieldColumn.of([value])
    return FieldColumn(one.text.new_from_index(0, rows), one.kind.new_from_index(0, rows), one.others)


def for_each_distinct(
    columns: Mapping[_Name, FieldColumn], rows: int, compute: Callable[[dict[_Name, Any]], Any]
) -> FieldColumn:
    """What `compute` gives for each row. It is called once for each distinct one, with ABSENT for what that lacks."""
    if not columns:
        return repeated(compute({}), rows)
    parts = [series for column in columns.values() for series in (column.text, column.kind)]
    frame = pl.DataFrame({str(index): series for index, series in enumerate(parts)})
    first_alike = frame.with_row_index().select(pl.col("index").first().over(frame.columns)).to_series()
    is_first = first_alike == pl.int_range(rows, eager=True)
    firsts = is_first.arg_true()
    distinct = zip(*(column.gather(firsts).to_list() for column in columns.values()), strict=True)
    computed = FieldColumn.of([compute(dict(zip(columns, values, strict=True))) for values in distinct])
    return computed.gather(is_first.cum_sum().gather(first_alike) - 1)
