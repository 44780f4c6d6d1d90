"""Taking keys and times from rows, and making the frame that the store merges. A row's own bytes never change."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from itertools import repeat
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl
from xxhash import xxh3_64_intdigest

from qsync_tui import exact
from qsync_tui.config.settings import Strategy
from qsync_tui.config.values import passes
from qsync_tui.times import row_time

# Rows that SQL would misread as sent: fractions, and JSON inside a string.
_FRACTION = r"[0-9][.eE][-+0-9eE]+[ \t\r\n]*[,}\]]"
_QUOTE_IN_TEXT = r'\\("|u0022)'
_SCHEMA = {
    "key": pl.String,
    "copy": pl.Int32,
    "time": pl.Int64,
    "data": pl.Binary,
    "page": pl.Int32,
    "part": pl.Int32,
    "hash": pl.UInt64,
}


class Row(msgspec.Struct, gc=False):
    key: str | None
    time: int | None
    raw: msgspec.Raw
    page: int  # its page's place among all those read for the window
    part: int = 0  # which `for_each` read brought it


def key_of(values: Sequence[Any]) -> str | None:
    """A composite key is the JSON list of its parts, so that no two keys can run together."""
    parts = [exact.text_of(value) for value in values]
    if not parts or not all(part and part.strip(" ") for part in parts):
        return None
    return parts[0] if len(parts) == 1 else exact.dumps(parts)


class Stager:
    def __init__(self, strategy: Strategy, zone: tzinfo) -> None:
        self._strategy = strategy
        self._zone = zone
        self._parts = strategy.parts
        period = strategy.window and strategy.window.period
        self._period_format = {"month": "%Y%m", "day": "%Y%m%d"}.get(period or "")
        self._key_paths = list(map(strategy.path_of, strategy.key))
        self._time_path = strategy.time and strategy.path_of(strategy.time)
        paths = [*self._key_paths, *filter(None, [self._time_path])]
        self._roots = list(dict.fromkeys(root for path in paths for root in (path, *exact.segments(path)[:1])))
        self._roots = [root for root in self._roots if root.isprintable() and not {'"', "\\"} & set(root)]
        self._is_flat = all(exact.segments(path) == (path,) and path in self._roots for path in paths)
        names = {f"field{index}": root for index, root in enumerate(self._roots)}
        head = msgspec.defstruct("Head", [(name, Any, None) for name in names], rename=names, gc=False)
        self._heads = msgspec.json.Decoder(list[head], float_hook=exact.Number)  # type: ignore[valid-type]

    def rows(self, array: bytes | msgspec.Raw, raws: Sequence[msgspec.Raw], page: int, part: int = 0) -> list[Row]:
        """`array` is the JSON list whose items are `raws`."""
        variables = self._parts[part]
        try:
            if self._is_flat and len(self._key_paths) == 1 and not variables:
                heads = self._heads.decode(array)
                keys = list(map(attrgetter("field0"), heads))
                if {*map(type, keys)} != {str} or min(keys) < "!":  # only then can one be blank
                    keys = [key_of([key]) for key in keys]
                return list(map(Row, keys, self._times(heads), raws, repeat(page), repeat(part)))
        except msgspec.DecodeError:
            pass  # rows that aren't objects, or text that only the lenient reader takes
        documents = (self.document(exact.loads(bytes(raw)), variables) for raw in raws)
        return [Row(*self.identify(doc), raw, page, part) for doc, raw in zip(documents, raws, strict=True)]

    def _times(self, heads: list[Any]) -> Iterable[int | None]:
        if not self._time_path:
            return repeat(None)
        values = list(map(attrgetter(f"field{self._roots.index(self._time_path)}"), heads))
        if {*map(type, values)} == {int} and all(self.time(edge) == edge for edge in (min(values), max(values))):
            return values  # milliseconds already
        return map(self.time, values)

    def identify(self, document: Any) -> tuple[str | None, int | None]:
        key = key_of([exact.dig(document, path) for path in self._key_paths])
        return key, self.time(exact.dig(document, self._time_path)) if self._time_path else None

    def time(self, value: object) -> int | None:
        instant = row_time(value, self._zone, self._strategy.time_format)
        return row_time(value, self._zone, self._period_format) if instant is None and self._period_format else instant

    def document(self, row: Any, variables: Mapping[str, Any]) -> Any:
        """The row as qsync reads it: with its staged names, and the `for_each` values that it doesn't hold itself."""
        if not isinstance(row, dict) or not (variables or self._strategy.fields):
            return row
        row = {**variables, **row}
        return row | {name: exact.dig(row, path) for name, path in self._strategy.fields.items()}

    def frame(self, rows: Sequence[Row]) -> tuple[pl.DataFrame, Counter[str]]:
        """The rows for the store, and how many of them lack each required field."""
        strategy = self._strategy
        raws = [bytes(row.raw) for row in rows]
        keys = [row.key for row in rows]
        copies = _copy_numbers(zip(keys, raws, strict=True)) if len(set(keys)) < len(rows) else [0] * len(rows)
        columns: list[Any] = [keys, copies, [row.time for row in rows], raws, [row.page for row in rows]]
        columns += [[row.part for row in rows], list(map(xxh3_64_intdigest, raws))]
        frame = pl.DataFrame(columns, schema=_SCHEMA, orient="col").cast({"data": pl.String})

        misread = frame["data"].str.contains(_FRACTION) | frame["data"].str.contains(_QUOTE_IN_TEXT)
        rewrite = set(misread.arg_true())
        renames = bool(strategy.fields or strategy.for_each)
        inspects = renames or strategy.deleted_when or strategy.required
        fields: list[str | None] = [None] * len(rows)
        deleted = [False] * len(rows)
        lacking: Counter[str] = Counter()
        for index in range(len(rows)) if inspects else rewrite:
            document = self.document(exact.loads(raws[index]), self._parts[rows[index].part])
            fields[index] = exact_fields(document) if renames or index in rewrite else None
            deleted[index] = bool(strategy.deleted_when) and passes(strategy.deleted_when, document)
            if not deleted[index]:
                lacking.update(name for name in strategy.required if is_empty(exact.dig(document, name)))
        frame = frame.with_columns(
            key_hashes(keys), fields=pl.Series(fields, dtype=pl.String), deleted=pl.Series(deleted, dtype=pl.Boolean)
        )
        return frame, lacking


def key_hashes(keys: Iterable[str | None]) -> pl.Series:
    return pl.Series("key_hash", [xxh3_64_intdigest(key.encode()) if key else None for key in keys], pl.UInt64)


def is_empty(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def exact_fields(document: Any) -> str:
    """The document with fractions quoted and JSON strings opened, so that SQL reads every value exactly."""
    return _QUOTING.encode(exact.opened(document)).decode()


_QUOTING = msgspec.json.Encoder(enc_hook=str)


def _copy_numbers(identities: Iterable[object]) -> list[int]:
    seen: Counter[object] = Counter()
    numbers = []
    for identity in identities:
        numbers.append(seen[identity])
        seen[identity] += 1
    return numbers
