"""Taking keys, times and cells from rows. A row's own bytes never change."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypedDict

import msgspec
import polars as pl
from xxhash import xxh3_64_intdigest

from qsync_tui import exact
from qsync_tui.cells import BETWEEN_ITEMS, UNREADABLE, Cell, Reading
from qsync_tui.config import templates
from qsync_tui.config.language import MAPPINGS, ZONE, RenderError
from qsync_tui.config.model import Config
from qsync_tui.config.values import Filter
from qsync_tui.date_columns import read_times
from qsync_tui.paths import ABSENT, dig, first_names, steps_of
from qsync_tui.times import PLACEHOLDERS_END, row_time

# Rows that SQL would misread as sent: fractions, and JSON inside a string.
_FRACTION = r"[0-9][.eE][-+0-9eE]+[ \t\r\n]*[,}\]]"
_QUOTE_IN_TEXT = r'\\("|u0022)'
_INNER_NAME = re.compile(r"""(?:\.|\[\s*['"]|attribute\s*=\s*['"])([^\W\d]\w*)""")  # in a template
_QUOTING = msgspec.json.Encoder(enc_hook=lambda value: None if isinstance(value, Failed) else str(value)).encode


@dataclass(frozen=True)
class Failed:
    """A computed field whose template failed on this row."""

    reason: str


def cell_text(value: Any) -> str | None:
    """One text for a value, whether it came bare, in a list of one, or as JSON in a string."""
    if isinstance(value, str):
        value = exact.unquoted(value)
    match value:
        case str():
            return value
        case None | []:
            return ""
        case [only]:
            return cell_text(only)
        case Failed(reason):
            return UNREADABLE + reason
        case exact.Twice(values):
            return UNREADABLE + " / ".join(map(exact.dumps, values))
        case dict() | list():
            return _of_members(value)
    return None if value is ABSENT else exact.dumps(value)


def _of_members(value: dict[str, Any] | list[Any]) -> str:
    texts: Any = (
        {n: cell_text(value[n]) for n in sorted(value)} if isinstance(value, dict) else [*map(cell_text, value)]
    )
    members = texts.values() if isinstance(texts, dict) else texts
    return next((text for text in members if text.startswith(UNREADABLE)), None) or exact.dumps(texts)


def _texts(values: list[Any]) -> list[str | None]:
    """`cell_text` of each, without a call for each where all are plain text or whole numbers."""
    kinds = set(map(type, values))
    if kinds == {int} or kinds == {exact.Number}:
        return list(map(str, values))
    if kinds == {str} and "{" not in (whole := "".join(values)) and "[" not in whole:
        return values
    return [value if type(value) is str and value[:1] not in "{[" else cell_text(value) for value in values]


def _items(value: Any) -> str | None:
    value = exact.unquoted(value) if isinstance(value, str) else value
    texts = _texts(value if isinstance(value, list) else [value])
    if unreadable := [text for text in texts if text and text.startswith(UNREADABLE)]:
        return unreadable[0]
    return None if value is ABSENT else BETWEEN_ITEMS.join(filter(None, texts))


def count_of(value: Any) -> str | None:
    """Detail rows as their count. A number is one already."""
    value = exact.unquoted(value) if isinstance(value, str) else value
    return str(len(value)) if isinstance(value, list) else "1" if isinstance(value, dict) else cell_text(value)


def key_of(parts: Sequence[str | None]) -> str | None:
    """A composite key is the JSON list of its parts, so that no two keys can run together."""
    if not parts or not all(part and part.strip(" ") and part[0] != UNREADABLE for part in parts):
        return None
    return parts[0] if len(parts) == 1 else exact.dumps(parts)


def passes(conditions: Filter, document: Any) -> bool:
    return all((cell_text(dig(document, field)) or "") in allowed(values) for field, values in conditions.items())


def allowed(values: Iterable[str | None]) -> list[str]:
    """A filter's values as cells hold them. Null and empty are alike, since a CSV can't tell them apart."""
    return [value or "" for value in values]


def documents_in(array: bytes | msgspec.Raw, suspects: Iterable[tuple[int, bytes]] = ()) -> list[Any]:
    documents: list[Any] = exact.loads(array)
    for index, raw in suspects:
        documents[index] = exact.loads_leniently(raw.decode())
    return documents


def with_a_name_twice(texts: pl.Series, fields: Iterable[str]) -> pl.Series:
    """The places of the rows in which a name on these paths comes again, perhaps in the same object."""
    names = {name for field in fields for name in (field, *steps_of(field))}
    spellings = ["|".join({re.escape(name), re.escape(json.dumps(name)[1:-1])}).replace("\\ ", " ") for name in names]
    again = [
        pl.first().str.count_matches(rf'"(?i-u:(?u:{each}))\\*"\s*:' if "\\\\u" in each else rf'"{each}\\*"\s*:') > 1
        for each in spellings
    ]
    return texts.to_frame().select(pl.any_horizontal(again or [False])).to_series().arg_true()


def cell_column(documents: Sequence[Any], cell: Cell, read_time: Callable[[Any], int | None]) -> list[str | None]:
    values = _column(documents, cell.field)
    if cell.reading is Reading.TEXT:
        return _texts(values)
    if cell.reading is Reading.TIME:
        return [text if not text or (at := read_time(text)) is None else f"@{at} {text}" for text in _texts(values)]
    return list(map(_items if cell.reading is Reading.ITEMS else count_of, values))


def _column(documents: Sequence[Any], field: str) -> list[Any]:
    if steps_of(field) == (field,):
        with suppress(AttributeError):  # rows that aren't objects
            return [document.get(field, ABSENT) for document in documents]
    return [dig(document, field, ABSENT) for document in documents]


class Stager:
    def __init__(self, config: Config, name: str) -> None:
        self.strategy = strategy = config.strategy(name)
        self.cells = config.cells[name]
        self._zone = config.zone_of(name)
        self._surroundings = {ZONE: self._zone, MAPPINGS: config.mappings}
        period = strategy.window and strategy.window.period
        self._period_format = {"month": "%Y%m", "day": "%Y%m%d"}.get(period or "")
        self._computed = {name: text for name, text in strategy.fields.items() if templates.is_template(text)}
        self._renamed = {name: path for name, path in strategy.fields.items() if name not in self._computed}
        self._adds_fields = bool(strategy.fields or strategy.for_each)
        identifying = [*strategy.key, *filter(None, [strategy.time])]
        compared = [*(cell.field for cell in self.cells), *(strategy.key if config.sides_of(name) else ())]
        self._watched = {*map(strategy.path_of, set(compared) - self._computed.keys())} | templates.variables_in(
            self._computed
        )
        self._watched |= {name for text in self._computed.values() for name in _INNER_NAME.findall(text)}
        self._identifying = _decoder(identifying)
        self._needed = _decoder([*identifying, *compared])
        self._identified_as_sent = not (strategy.for_each or set(identifying) & strategy.fields.keys())

    def identify(self, array: bytes | msgspec.Raw, variables: Mapping[str, Any]) -> tuple[list[Any], list[Any]]:
        """The keys and the times of a JSON list of rows."""
        if self._identified_as_sent:
            return self._keys_and_times(self._identifying(array))
        return self._keys_and_times([self.document(row, variables) for row in exact.loads(array)])

    def _keys_and_times(self, documents: list[Any]) -> tuple[list[Any], list[Any]]:
        parts: list[list[Any]] = [_texts(_column(documents, field)) for field in self.strategy.key]
        if len(parts) == 1 and None not in parts[0] and min(parts[0], default="") >= "!":  # none is blank
            keys = parts[0]
        else:
            keys = list(map(key_of, zip(*parts, strict=True))) if parts else [None] * len(documents)
        values = _column(documents, self.strategy.time) if self.strategy.time else None
        if values is None:
            return keys, [None] * len(documents)
        if {*map(type, values)} == {int} and all(self.time(edge) == edge for edge in (min(values), max(values))):
            return keys, values  # milliseconds already
        texts = _texts(values)
        return keys, list(map({text: self.time(text) for text in set(texts)}.__getitem__, texts))

    def time_of(self, document: Any) -> int | None:
        return self.time(dig(document, self.strategy.time)) if self.strategy.time else None

    def time(self, value: Any) -> int | None:
        value = value if type(value) in (str, int) else cell_text(value)
        instant = row_time(value, self._zone, self.strategy.time_format)
        if instant is None and self._period_format:
            instant = row_time(value, self._zone, self._period_format)
        return instant if instant is not None and instant >= PLACEHOLDERS_END else None

    def _compared_time(self, text: str) -> int | None:
        in_own_format = row_time(text, self._zone, self.strategy.time_format) if self.strategy.time_format else None
        return row_time(text, self._zone) if in_own_format is None else in_own_format

    def document(self, row: Any, variables: Mapping[str, Any]) -> Any:
        """The row as qsync reads it: with its staged names, and the `for_each` values that it doesn't hold itself."""
        if not (self._adds_fields and isinstance(row, dict)):
            return row
        row = {**variables, **row}
        document = row | {
            name: found for name, path in self._renamed.items() if (found := dig(row, path, ABSENT)) is not ABSENT
        }
        for name, text in self._computed.items():
            try:
                value = templates.evaluate(text, {**document, "ROW": row, **self._surroundings})
            except RenderError as error:
                value = Failed(error.said.text("en"))
            document[name] = exact.Number(f"{value:f}") if type(value) is Decimal else value
        return document

    def frame(self, raws: Sequence[bytes], variables: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> pl.DataFrame:
        """What the store keeps of each row. `variables` are those of all the rows, or of each."""
        data = pl.Series("data", raws, pl.Binary).cast(pl.String)
        array, twice = b"[%b]" % b",".join(raws), with_a_name_twice(data, self._watched)
        whole = self._adds_fields or len(twice)
        documents = documents_in(array, ((index, raws[index]) for index in twice)) if whole else self._needed(array)
        if self._adds_fields:
            each = [variables] * len(raws) if isinstance(variables, Mapping) else variables
            documents = list(map(self.document, documents, each))
        keys, times = self._keys_and_times(documents)
        if self.strategy.time and not self.strategy.time_format and None in times:
            times = self._settled_by_column(times, _texts(_column(documents, self.strategy.time)))
        hashes = list(map(xxh3_64_intdigest, raws))
        key_hashes = [xxh3_64_intdigest(key.encode()) if key else own for key, own in zip(keys, hashes, strict=True)]
        columns = [data, pl.Series("key", keys, pl.String), pl.Series("time", times, pl.Int64)]
        columns += [pl.Series("hash", hashes, pl.UInt64), pl.Series("key_hash", key_hashes, pl.UInt64)]
        columns += [self._as_read(data, raws, documents, set(twice))]
        for index, cell in enumerate(self.cells):
            columns.append(pl.Series(f"cell{index}", cell_column(documents, cell, self._compared_time), pl.String))
        flags = [
            self.column(field).fill_null("").is_in(allowed(values))
            for field, values in self.strategy.deleted_when.items()
        ]
        return pl.DataFrame(columns).with_columns(deleted=pl.all_horizontal(flags) if flags else False)

    def _settled_by_column(self, times: list[int | None], texts: list[str | None]) -> list[int | None]:
        """02/03/2026 is a time only beside a row such as 13/03/2026."""
        read = read_times(pl.Series(texts, dtype=pl.String), self._zone)
        read = read.set((read < PLACEHOLDERS_END).fill_null(False), None)
        return read.fill_null(pl.Series(times, dtype=pl.Int64)).to_list()

    def column(self, field: str) -> pl.Expr:
        return pl.col(f"cell{self.cells.index(Cell(field))}")

    def _as_read(self, data: pl.Series, raws: Sequence[bytes], documents: list[Any], twice: set[int]) -> pl.Series:
        """With fractions quoted and JSON strings opened, so that SQL reads each value exactly. Null if as sent."""
        to_open = twice.union(data.str.contains(_QUOTE_IN_TEXT).arg_true())
        fields: list[bytes | None] = [None] * len(raws)
        for index in range(len(raws)) if self._adds_fields else to_open.union(data.str.contains(_FRACTION).arg_true()):
            document = documents[index] if self._adds_fields else exact.loads(raws[index])
            fields[index] = _QUOTING(exact.opened(document) if index in to_open else document)
        return pl.Series("fields", fields, pl.Binary).cast(pl.String)


def _decoder(fields: Sequence[str]) -> Callable[[bytes | msgspec.Raw], list[Any]]:
    """Decodes only the names that these paths begin with, which is several times quicker."""
    names = {name: Any for field in fields for name in first_names(field)}
    if not all(name.isprintable() and not set(name) & set('"\\') for name in names):
        return exact.loads
    partly = msgspec.json.Decoder(list[TypedDict("Row", names, total=False)], float_hook=exact.Number)  # type: ignore[misc, operator]

    def decode(array: bytes | msgspec.Raw) -> list[Any]:
        try:
            return partly.decode(array)  # type: ignore[no-any-return]
        except msgspec.ValidationError:  # rows that aren't objects
            return list(exact.loads(array))

    return decode
