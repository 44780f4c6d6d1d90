"""Rows as a listing served them. They are held as columns, since a walk looks only at those near a page's edges."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec


class Row(msgspec.Struct, gc=False):
    key: str | None
    time: int | None
    raw: msgspec.Raw
    page: int  # its page's place among all those read for the window
    fields: tuple[Any, ...]  # its values of the stager's `plain_names`


@dataclass(slots=True)
class Rows:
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

    def __iter__(self) -> Iterator[Row]:
        fields = zip(*self.fields, strict=True) if self.fields else repeat(())
        return map(Row, self.keys, self.times, self.raws, self.pages, fields)

    def identity(self, place: int) -> Hashable:
        return self.keys[place] or bytes(self.raws[place]), self.times[place]

    def identities(self) -> Iterator[Hashable]:
        return zip(self.keys, self.times, strict=True) if all(self.keys) else map(self.identity, range(len(self)))

    def extend(self, others: "Rows", but: Sequence[int] = ()) -> None:
        """`but` has the places, in order, of those to leave out."""
        if not others:
            return
        if not self:
            self.fields = [[] for _ in others.fields]
        start = len(self)
        for column, more in zip(self._columns(), others._columns(), strict=True):
            column += more
            for place in reversed(but):
                del column[start + place]

    def _columns(self) -> tuple[list[Any], ...]:
        return self.keys, self.times, self.raws, self.pages, *self.fields
