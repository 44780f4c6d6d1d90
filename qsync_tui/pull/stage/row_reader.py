"""Reading one row: its staged names, its key, its time and its cells. A row's own bytes never change.

`row_frames.py` applies these rules to many rows at once.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import polars as pl

from qsync_tui.config import templates
from qsync_tui.config.computed_fields import inputs_of
from qsync_tui.config.model import Config
from qsync_tui.config.setting_types import Filter
from qsync_tui.config.template_language import MAPPINGS, ZONE
from qsync_tui.config.templates import Failed
from qsync_tui.connectors.row_batch import members, members_reader
from qsync_tui.grammars import exact_json
from qsync_tui.grammars.cells import BETWEEN_ITEMS, UNREADABLE, Reading
from qsync_tui.grammars.composite_keys import joined_keys
from qsync_tui.grammars.dates import PLAIN_EPOCHS, TO_THE_SECOND
from qsync_tui.grammars.field_paths import ABSENT, dig, dig_each, first_names, steps_of
from qsync_tui.grammars.times import PLACEHOLDERS_END, SECOND, row_time

_SECONDS = {f"{second:02}": second * SECOND for second in range(60)}


def cell_text(value: Any) -> str | None:
    """One text for a value, whether it came bare, in a list of one, or as JSON in a string."""
    if isinstance(value, str):
        value = exact_json.unquoted(value)
    match value:
        case str():
            return value
        case None | []:
            return ""
        case [only]:
            return cell_text(only)
        case Failed(reason):
            return UNREADABLE + reason
        case exact_json.Twice(values):
            return UNREADABLE + " / ".join(map(exact_json.dumps, values))
        case dict() | list():
            return _of_members(value)
    return None if value is ABSENT else exact_json.dumps(value)


def _of_members(value: dict[str, Any] | list[Any]) -> str:
    texts: Any = (
        {n: cell_text(value[n]) for n in sorted(value)} if isinstance(value, dict) else [*map(cell_text, value)]
    )
    members = texts.values() if isinstance(texts, dict) else texts
    return next((text for text in members if text.startswith(UNREADABLE)), None) or exact_json.dumps(texts)


def _texts(values: list[Any]) -> list[str | None]:
    """`cell_text` of each, without a call for each where all are plain text or whole numbers."""
    kinds = set(map(type, values))
    if kinds == {int} or kinds == {exact_json.Number}:
        return list(map(str, values))
    if kinds == {str} and "{" not in (whole := "".join(values)) and "[" not in whole:
        return values
    return [value if type(value) is str and value[:1] not in "{[" else cell_text(value) for value in values]


def _items(value: Any) -> str | None:
    value = exact_json.unquoted(value) if isinstance(value, str) else value
    texts = _texts(value if isinstance(value, list) else [value])
    if unreadable := [text for text in texts if text and text.startswith(UNREADABLE)]:
        return unreadable[0]
    return None if value is ABSENT else BETWEEN_ITEMS.join(filter(None, texts))


def count_of(value: Any) -> str | None:
    """Detail rows as their count. A number is one already."""
    value = exact_json.unquoted(value) if isinstance(value, str) else value
    if isinstance(value, list):
        return str(len(value))
    return "1" if isinstance(value, dict) else cell_text(value)


READERS = {Reading.TEXT: cell_text, Reading.TIME: cell_text, Reading.ITEMS: _items, Reading.COUNT: count_of}


def cell_of(document: Any, field: str, reading: Reading = Reading.TEXT) -> str | None:
    return READERS[reading](_column([document], field)[0])


def keys_in(documents: Sequence[Any], fields: Sequence[str]) -> list[str | None]:
    return _keys_of([_column(documents, field) for field in fields], len(documents))


def _keys_of(columns: Sequence[list[Any]], rows: int) -> list[str | None]:
    parts: list[list[Any]] = [_texts(column) for column in columns]
    if len(parts) == 1 and None not in parts[0] and min(parts[0], default="") >= "!":  # none is blank
        return parts[0]
    return joined_keys([pl.Series(part, dtype=pl.String) for part in parts], rows).to_list()


def passes(conditions: Filter, document: Any) -> bool:
    return all((cell_text(dig(document, field)) or "") in allowed(values) for field, values in conditions.items())


def allowed(values: Iterable[str | None]) -> list[str]:
    """A filter's values as cells hold them. Null and empty are alike, since a CSV can't tell them apart."""
    return [value or "" for value in values]


def _column(documents: Sequence[Any], field: str) -> list[Any]:
    return members(documents, field) if steps_of(field) == (field,) else dig_each(documents, field)


def names_on(paths: Iterable[str]) -> list[str]:
    """The names at the top of a row that these paths could begin with."""
    return list(dict.fromkeys(name for path in paths for name in first_names(path)))


def without_absent(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not ABSENT}


def column_among(tops: Mapping[str, list[Any]], field: str) -> list[Any]:
    """As `_column`, from the values of the names at the top of each row."""
    if steps_of(field) == (field,):
        return tops[field]
    rows: list[dict[str, Any]] = [{} for _ in tops[field]]
    for name in first_names(field):
        for row, value in zip(rows, tops[name], strict=True):
            if value is not ABSENT:
                row[name] = value
    return dig_each(rows, field)


def _all_fit(texts: list[Any], pattern: str) -> bool:
    """One search of them all is several times quicker than one for each."""
    if not all(texts):
        return False
    joined = "\0".join([*texts, ""])
    return joined.count("\0") == len(texts) and re.fullmatch(f"(?:{pattern}\0)+", joined) is not None


def _plain_epochs(values: list[Any]) -> list[int] | None:
    """In milliseconds, if that is what they all are. Whole numbers show it by their least and their greatest."""
    are_whole = {*map(type, values)} == {int}
    texts: list[Any] = _texts([min(values), max(values)] if are_whole else values)
    unit = next((unit for pattern, unit in PLAIN_EPOCHS.items() if _all_fit(texts, pattern)), None)
    if unit is None:
        return None
    epochs = values if are_whole else list(map(int, texts))
    return epochs if unit == 1 else [epoch * unit for epoch in epochs]


class Identified(NamedTuple):
    keys: list[str | None]
    times: list[int | None]
    fields: list[list[Any]]  # a column for each of the stager's `plain_names`


class Stager:
    def __init__(self, config: Config, name: str) -> None:
        self.config = config
        self.name = name
        strategy = config.strategy(name)
        self.strategy = strategy
        self.zone = config.zone_of(name)
        self.surroundings = {ZONE: self.zone, MAPPINGS: config.mappings}
        period = strategy.window and strategy.window.period
        self.period_format = {"month": "%Y%m", "day": "%Y%m%d"}.get(period or "")
        self.computed = {name: text for name, text in strategy.fields.items() if templates.is_template(text)}
        self.renamed = {name: path for name, path in strategy.fields.items() if name not in self.computed}
        self._identifying = [*strategy.key, *filter(None, [strategy.time])]
        is_staged = not set(strategy.fields).union(*strategy.for_each).isdisjoint(names_on(self._identifying))
        self._is_identified_as_sent = bool(self._identifying) and not is_staged
        self._behind_identity = self.names_behind(self._identifying)
        self.plain_names = self._plain_names()
        self._read_tops = members_reader((*names_on(self._identifying), *self.plain_names))

    def names_behind(self, paths: Iterable[str]) -> set[str]:
        """The names at the top of a row, staged or sent, that these fields are made from."""
        found: set[str] = set()
        waiting = names_on(paths)
        while waiting:
            name = waiting.pop()
            if name not in found:
                found.add(name)
                waiting += self._inputs_of(name)
        return found

    def _inputs_of(self, name: str) -> list[str]:
        if name in self.computed:
            return [each.name for each in inputs_of(templates.parsed(self.computed[name])) if each.name is not None]
        return first_names(self.renamed[name]) if name in self.renamed else []

    def _plain_names(self) -> list[str]:
        """The fields that are kept just as they are sent. Opening them with the key spares opening each row twice."""
        config, name = self.config, self.name
        cells = [cell.field for cell in config.cells[name] if cell.reading in (Reading.TEXT, Reading.TIME)]
        fields = dict.fromkeys([*self._identifying, *cells, *chain.from_iterable(config.side_keys[name])])
        return [field for field in fields if steps_of(field) == (field,) and field not in self.strategy.fields]

    def identify(self, array: bytes | msgspec.Raw, variables: Mapping[str, Any]) -> Identified:
        """Of a JSON list of rows."""
        if self._is_identified_as_sent:
            tops = self._read_tops(array)
            columns = {field: column_among(tops, field) for field in self._identifying}
            rows = len(columns[self._identifying[0]])
        else:
            sent = exact_json.loads(array)
            tops = {name: members(sent, name) for name in self.plain_names}
            documents = [self.document(row, variables, self._behind_identity) for row in sent]
            columns = {field: _column(documents, field) for field in self._identifying}
            rows = len(documents)
        keys = _keys_of([columns[field] for field in self.strategy.key], rows)
        times = self._times(columns[self.strategy.time]) if self.strategy.time else [None] * rows
        return Identified(keys, times, [tops[name] for name in self.plain_names])

    def _times(self, values: list[Any]) -> list[Any]:
        if not self.strategy.time_format and (epochs := _plain_epochs(values)):
            return epochs
        texts: list[Any] = _texts(values)
        if self.strategy.time_format or not _all_fit(texts, TO_THE_SECOND):
            return self._each_distinct(texts)
        # Rows that come in their thousands share their minutes, and each of those is read once.
        minutes = self._each_distinct([text[:-2] + "00" for text in texts])
        return [minute and minute + _SECONDS[text[-2:]] for minute, text in zip(minutes, texts, strict=True)]

    def _each_distinct(self, texts: list[str | None]) -> list[int | None]:
        times = {text: self.time(text) for text in set(texts)}
        return list(map(times.__getitem__, texts))

    def time_of(self, document: Any) -> int | None:
        return self.time(dig(document, self.strategy.time)) if self.strategy.time else None

    def time(self, value: Any) -> int | None:
        value = value if type(value) in (str, int) else cell_text(value)
        instant = row_time(value, self.zone, self.strategy.time_format)
        if instant is None and self.period_format:
            instant = row_time(value, self.zone, self.period_format)
        return instant if instant is not None and instant >= PLACEHOLDERS_END else None

    def document(self, row: Any, variables: Mapping[str, Any], only: Container[str] | None = None) -> Any:
        """The row as qsync reads it: with its staged names, and the `for_each` values that it doesn't hold itself.

        With `only`, no other name is computed.
        """
        if not ((self.strategy.fields or self.strategy.for_each) and isinstance(row, dict)):
            return row
        row = {**variables, **row}
        document = row | {
            name: found for name, path in self.renamed.items() if (found := dig(row, path, ABSENT)) is not ABSENT
        }
        for name, text in self.computed.items():
            if only is None or name in only:
                document[name] = templates.computed(text, {**document, "ROW": row, **self.surroundings})
        return document
