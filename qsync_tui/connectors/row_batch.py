"""Many rows at once: the JSON text of each, and their fields as columns.

A file or a table comes as columns already, and its text is made from them. Text is opened only for the fields that
aren't at hand.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, overload

import msgspec
import polars as pl

from qsync_tui.grammars import exact_json
from qsync_tui.grammars.doubled_names import with_a_name_twice
from qsync_tui.grammars.field_columns import WHOLE, FieldColumn, repeated
from qsync_tui.grammars.field_paths import ABSENT, dig

OPENED_AT_ONCE = 5_000  # rows. More leave the processor's cache, and keep other threads waiting


class RowBatch(Sequence[msgspec.Raw]):
    def __init__(
        self, texts: pl.Series, columns: Mapping[str, FieldColumn] | None = None, names: list[str] | None = None
    ) -> None:
        """`columns` are the fields at hand. `names` is given where no row has any other field, or one twice."""
        self.texts = texts.rename("data")
        self.names = names
        self._columns = dict(columns or {})

    @classmethod
    def of(cls, raws: Sequence[bytes | msgspec.Raw], names: list[str] | None = None) -> "RowBatch":
        if isinstance(raws, RowBatch):
            return raws
        return cls.of_joined(joined_rows(raws), names=names)

    @classmethod
    def of_joined(
        cls, joined: pl.Series, columns: Mapping[str, FieldColumn] | None = None, names: list[str] | None = None
    ) -> "RowBatch":
        """Polars splits them with no object for each row, and lets other threads run."""
        return cls(joined.cast(pl.String).str.split("\0").explode(), columns, names)

    @classmethod
    def of_frame(cls, frame: pl.DataFrame) -> "RowBatch":
        columns = {each.name: FieldColumn.of_texts(each) for each in frame if each.dtype == pl.String}
        for each in (each for each in frame if each.dtype.is_integer()):
            columns[each.name] = FieldColumn.of_texts(each.cast(pl.String), WHOLE)
        return cls(frame.to_struct().struct.json_encode(), columns, frame.columns)

    def __len__(self) -> int:
        return len(self.texts)

    @overload
    def __getitem__(self, index: int) -> msgspec.Raw: ...

    @overload
    def __getitem__(self, index: slice) -> "RowBatch": ...

    def __getitem__(self, index: int | slice) -> "msgspec.Raw | RowBatch":
        return RowBatch(self.texts[index]) if isinstance(index, slice) else msgspec.Raw(self.texts[index])

    def __iter__(self) -> Iterator[msgspec.Raw]:
        return map(msgspec.Raw, self.texts)

    def filter(self, kept: pl.Series) -> "RowBatch":
        if kept.all():
            return self
        places = kept.arg_true()
        columns = {name: column.gather(places) for name, column in self._columns.items()}
        return RowBatch(self.texts.gather(places), columns, self.names)

    @property
    def is_flat(self) -> bool:
        """Whether every field is known to be text, a whole number or null."""
        return self.names is not None and len(self._columns) == len(self.names)

    @cached_property
    def not_objects(self) -> pl.Series:
        """The places of the rows that are lists or bare values."""
        if self.names is not None:
            return pl.Series(dtype=pl.UInt32)
        return ((self.texts < "{") | (self.texts >= "|")).arg_true()  # several times quicker than `starts_with`

    def documents(self) -> list[Any]:
        """A name that a row has twice has its last value."""
        return list(exact_json.loads(self.as_list()))

    def as_list(self) -> bytes:
        return b"[%b]" % self.texts.str.join(",").cast(pl.Binary).item()

    def fields(self, names: Collection[str], twice: Mapping[int, Any]) -> dict[str, FieldColumn]:
        """Those with these names at the top of each row. `twice` is what `with_a_name_twice` gave."""
        found = {} if twice else self._at_hand(names)
        sought = tuple(name for name in names if name not in found)
        if not sought:
            return found
        for name, values in self._opened(sought).items():
            for place, value in zip(twice, members(list(twice.values()), name), strict=True):
                values[place] = value
            found[name] = FieldColumn.of(values)
        return found

    def _opened(self, names: tuple[str, ...]) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {name: [] for name in names}
        for start in range(0, len(self), OPENED_AT_ONCE):
            some = self[start : start + OPENED_AT_ONCE]
            for name, values in members_reader(names)(some.as_list()).items():
                found[name] += values
        return found

    def _at_hand(self, names: Collection[str]) -> dict[str, FieldColumn]:
        found = {name: self._columns[name] for name in names if name in self._columns}
        if self.names is not None:
            found |= {name: repeated(ABSENT, len(self)) for name in names if name not in self.names}
        return found

    def with_a_name_twice(self, names: Collection[str]) -> dict[int, Any]:
        """By their places, the rows in which an object has one of these names twice. They keep both values."""
        if self.names is not None:
            return {}
        return with_a_name_twice(self.texts, names)


def joined_rows(raws: Sequence[bytes | msgspec.Raw]) -> pl.Series:
    """As one value, with a NUL between them, which no JSON text holds."""
    return pl.Series([b"\0".join(raws)] if raws else [], dtype=pl.Binary)


def members(documents: Sequence[Any], name: str) -> list[Any]:
    try:
        return [document.get(name, ABSENT) for document in documents]
    except AttributeError:  # rows that aren't objects
        return [each.get(name, ABSENT) if isinstance(each, dict) else dig(each, name, ABSENT) for each in documents]


@lru_cache(maxsize=256)
def members_reader(names: tuple[str, ...]) -> Callable[[bytes | msgspec.Raw], dict[str, list[Any]]]:
    """From a JSON list of rows to each name's values. It decodes only these, which is several times quicker."""

    def from_whole_rows(array: bytes | msgspec.Raw) -> dict[str, list[Any]]:
        documents = list(exact_json.loads(array))
        return {name: members(documents, name) for name in names}

    if not all(map(can_name_a_member, names)):
        return from_whole_rows
    fields = {f"field{index}": name for index, name in enumerate(dict.fromkeys(names))}
    row = msgspec.defstruct("Row", [(field, Any, ABSENT) for field in fields], rename=fields, gc=False)
    decoder = msgspec.json.Decoder(list[row], float_hook=exact_json.Number)  # type: ignore[valid-type]

    def from_parts_of_rows(array: bytes | msgspec.Raw) -> dict[str, list[Any]]:
        try:
            rows = decoder.decode(array)
        except msgspec.ValidationError:  # rows that aren't objects, or a number too long for an int
            return from_whole_rows(array)
        return {name: list(map(attrgetter(field), rows)) for field, name in fields.items()}

    return from_parts_of_rows


def can_name_a_member(name: str) -> bool:
    """Of a msgspec struct, which takes no name that JSON would have to escape."""
    return name.isprintable() and not re.search(r'["\\]', name)
