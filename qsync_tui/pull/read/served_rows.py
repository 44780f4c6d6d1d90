"""Rows as a listing served them. They are held as columns, since a walk looks only at those near a page's edges."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

import msgspec


class Row(msgspec.Struct, gc=False):
    key: str | None
    time: int | None
    raw: msgspec.Raw
    page: int  # its page's place among all those read for the window


@dataclass(slots=True)
class Rows(Sequence[Row]):
    keys: list[str | None] = field(default_factory=list)
    times: list[int | None] = field(default_factory=list)
    raws: list[msgspec.Raw] = field(default_factory=list)
    pages: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, rows: Collection[Row]) -> "Rows":
        return cls(
            [row.key for row in rows], [row.time for row in rows], [row.raw for row in rows], [row.page for row in rows]
        )

    def __len__(self) -> int:
        return len(self.raws)

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> "Rows": ...

    def __getitem__(self, index: int | slice) -> "Row | Rows":
        if isinstance(index, slice):
            return Rows(self.keys[index], self.times[index], self.raws[index], self.pages[index])
        return Row(self.keys[index], self.times[index], self.raws[index], self.pages[index])

    def __iter__(self) -> Iterator[Row]:
        return map(Row, self.keys, self.times, self.raws, self.pages)

    def extend(self, others: "Rows") -> None:
        self.keys += others.keys
        self.times += others.times
        self.raws += others.raws
        self.pages += others.pages

    def without(self, places: Sequence[int]) -> "Rows":
        """The places are in order."""
        rest = Rows()
        for before, place in zip([-1, *places], [*places, len(self)], strict=True):
            rest.extend(self[before + 1 : place])
        return rest
