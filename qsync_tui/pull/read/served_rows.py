"""Rows as a listing served them. They are held as columns, since a walk looks only at those near a page's edges."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import attrgetter
from typing import Any, overload

import msgspec


class Row(msgspec.Struct, gc=False):
    key: str | None
    time: int | None
    raw: msgspec.Raw
    page: int  # its page's place among all those read for the window
    fields: tuple[Any, ...]


@dataclass(slots=True)
class Rows(Sequence[Row]):
    keys: list[str | None] = field(default_factory=list)
    times: list[int | None] = field(default_factory=list)
    raws: list[msgspec.Raw] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)
    fields: list[list[Any]] = field(default_factory=list)  # a column for each of the stager's `plain_names`

    @classmethod
    def of(cls, rows: Collection[Row]) -> "Rows":
        keys, times, raws, pages, fields = (list(map(attrgetter(name), rows)) for name in Row.__struct_fields__)
        return cls(keys, times, raws, pages, list(map(list, zip(*fields, strict=True))))

    def __len__(self) -> int:
        return len(self.raws)

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> "Rows": ...

    def __getitem__(self, index: int | slice) -> "Row | Rows":
        fields = [column[index] for column in self.fields]
        if isinstance(index, slice):
            return Rows(self.keys[index], self.times[index], self.raws[index], self.pages[index], fields)
        return Row(self.keys[index], self.times[index], self.raws[index], self.pages[index], tuple(fields))

    def __iter__(self) -> Iterator[Row]:
        fields = zip(*self.fields, strict=True) if self.fields else repeat(())
        return map(Row, self.keys, self.times, self.raws, self.pages, fields)

    def extend(self, others: "Rows") -> None:
        if not others:
            return
        if not self:
            self.fields = [[] for _ in others.fields]
        self.keys += others.keys
        self.times += others.times
        self.raws += others.raws
        self.pages += others.pages
        for column, more in zip(self.fields, others.fields, strict=True):
            column += more

    def without(self, places: Sequence[int]) -> "Rows":
        """The places are in order."""
        rest = Rows()
        for before, place in zip([-1, *places], [*places, len(self)], strict=True):
            rest.extend(self[before + 1 : place])
        return rest
